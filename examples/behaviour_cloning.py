"""Learns click-test-2 from an export, by behaviour cloning, and plays it on unseen seeds.

    wobdemo record click-test-2 --agent scripted --seed 0 -n 300 -o demos
    wobdemo export demos -o clicks
    python behaviour_cloning.py clicks

The model scores a patch around every fourth pixel with one small network, and clicks the best.
It sees only pixels, so it succeeds only if the export's frames and actions line up.
It needs numpy and `datasets`, and no GPU.
"""

import sys

import datasets
import gymnasium
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from wobdemo.env import Kind

STRIDE, PATCH, HIDDEN = 4, 24, 32
ROWS, COLUMNS = 53, 40
UNSEEN_SEEDS = range(1_000_000, 1_000_100)


def patches(frame):
    """One row for each place: the 48x48 pixels around it, at half size, as ink on white."""
    ink = 1 - np.asarray(frame, np.float32).mean(axis=2) / 255
    half = np.pad(ink.reshape(105, 2, 80, 2).mean(axis=(1, 3)), PATCH // 2)
    windows = sliding_window_view(half, (PATCH, PATCH))[:: STRIDE // 2, :: STRIDE // 2]
    return windows[:ROWS, :COLUMNS].reshape(ROWS * COLUMNS, -1)


def scores(weights, inputs):
    hidden = np.maximum(inputs @ weights[0] + weights[1], 0)
    return hidden, hidden @ weights[2]


def gradients(weights, inputs, place):
    """Of the cross-entropy between the softmax over all places, and the place clicked."""
    hidden, logits = scores(weights, inputs)
    error = np.exp(logits - logits.max())
    error /= error.sum()
    error[place] -= 1
    back = np.outer(error, weights[2]) * (hidden > 0)
    return inputs.T @ back, back.sum(axis=0), hidden.T @ error


def train(examples, steps=3000):
    random = np.random.default_rng(0)
    shapes = [(PATCH * PATCH, HIDDEN), (HIDDEN,), (HIDDEN,)]
    weights = [random.normal(0, 0.05, shape).astype(np.float32) for shape in shapes]
    squares = [np.zeros_like(weight) for weight in weights]
    for step in range(steps):
        frame, place = examples[random.integers(len(examples))]
        found = gradients(weights, patches(frame), place)
        for weight, square, gradient in zip(weights, squares, found, strict=True):  # RMSProp
            square += 0.01 * (gradient**2 - square)
            weight -= 0.003 * (1 - step / steps) * gradient / (np.sqrt(square) + 1e-6)
    return weights


def success_rate(env, aim):
    """Each policy gets one click an episode."""
    successes = 0
    for seed in UNSEEN_SEEDS:
        observation, _ = env.reset(seed=seed)
        *_, info = env.step([Kind.CLICK, *aim(observation["frame"]), 0])
        successes += info["success"]
    return successes / len(UNSEEN_SEEDS)


def main(folder):
    examples = []
    for row in datasets.load_dataset(folder, split="train"):
        assert row["seed"] not in UNSEEN_SEEDS
        if row["action"]["kind"] == "click":
            x, y = row["action"]["x"], row["action"]["y"]
            examples.append((np.asarray(row["image"]), y // STRIDE * COLUMNS + x // STRIDE))
    weights = train(examples)

    def cloned(frame):
        row, column = divmod(int(scores(weights, patches(frame))[1].argmax()), COLUMNS)
        return column * STRIDE + 1, row * STRIDE + 1

    random = np.random.default_rng(0)
    with gymnasium.make("wob.mini.ClickTest2-v0") as env:
        print(f"cloned from {len(examples)} clicks: {success_rate(env, cloned):.0%} success")
        print(f"random: {success_rate(env, lambda _: random.integers((160, 210))):.0%} success")


if __name__ == "__main__":
    main(sys.argv[1])
