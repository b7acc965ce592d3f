import subprocess
import sys

import gym
import pytest

import wobdemo.universe as universe
from tests.support import ROOT
from tests.support.person import preview


@pytest.mark.browser
def test_the_old_script_runs():
    printed = subprocess.check_output(
        [sys.executable, ROOT / "examples/universe_script.py"], text=True
    )
    assert "Click on the" in printed
    assert "(768, 1024, 3)" in printed


@pytest.mark.parametrize("remote", [False, True])
def test_steps_take_and_give_lists(runtime, request, remote):
    words, dom = preview(runtime, "enter-text", 6)
    env = gym.make("wob.mini.EnterText-v0")
    request.addfinalizer(env.close)
    env.configure(remotes=request.getfixturevalue("served").address if remote else 2, fps=12)
    env.seed(6)
    first, *others = env.reset()
    assert first["text"] == [{"instruction": words}]
    assert (first["vision"][75:285, 10:170] == runtime.frame()).all()

    def click(node):
        x, y = node.centre
        return [
            universe.spaces.PointerEvent(x + 10, y + 75, 1),
            ("PointerEvent", x + 10, y + 75, 0),
        ]

    typing = [event for key in words.split('"')[1] for event in universe.spaces.KeyEvent.build(key)]
    actions, done_n = click(dom.one("#tt")) + typing + click(dom.one("#subbtn")), [False]
    while not done_n[0]:
        observation_n, reward_n, done_n, info = env.step([actions, *([] for _ in others)])
        actions = []
    assert reward_n[0] > 0.5
    assert (done_n[1:], info["n"][0]) == ([False] * len(others), {"raw_reward": 1})
    assert observation_n[0]["text"] != first["text"]
