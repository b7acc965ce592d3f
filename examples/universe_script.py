"""A script from 2017, with only its second import changed. It clicks until an episode ends."""

import gym

import wobdemo.universe as universe

env = gym.make("wob.mini.ClickButton-v0")
env.configure(
    remotes=1,
    fps=12,
    vnc_driver="go",
    vnc_kwargs={
        "encoding": "tight",
        "compress_level": 0,
        "fine_quality_level": 100,
        "subsample_level": 0,
    },
)
observation_n = env.reset()
print(observation_n[0]["text"], observation_n[0]["vision"].shape)

for y in range(130, 285, 8):
    click = [universe.spaces.PointerEvent(25, y, 1), universe.spaces.PointerEvent(25, y, 0)]
    observation_n, reward_n, done_n, info = env.step([click])
    if done_n[0]:
        print("reward", reward_n[0])
        break
env.close()
