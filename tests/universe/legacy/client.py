"""Runs in Python 3.6: the real Universe client clicks the button of click-test, twice."""

import json
import sys

import gym
import numpy as np
import universe

env = gym.make("wob.mini.ClickTest-v0")
tuning = {"encoding": "tight", "compress_level": 0, "fine_quality_level": 100, "subsample_level": 0}
env.configure(remotes=sys.argv[1], fps=12, vnc_driver="go", vnc_kwargs=tuning)
(observation,) = env.reset()
rewards, texts = [], []
for _ in range(600):
    actions = []
    if observation is not None:
        texts += observation["text"]
        task = observation["vision"][75:285, 10:170]
        rows, columns = np.nonzero((task == 239).all(axis=2))  # The button's grey.
        if task[0, 0].tolist() == [255, 255, 0] and len(rows) > 100:
            x, y = int(np.median(columns)) + 10, int(np.median(rows)) + 75
            actions = [universe.spaces.PointerEvent(x, y, mask) for mask in (0, 1, 0)]
    (observation,), (reward,), (done,), _ = env.step([actions])
    rewards += [reward] if done else []
    if len(rewards) == 2:
        break
with open(sys.argv[2], "w") as file:
    json.dump({"rewards": rewards, "texts": texts}, file)
env.close()
