import logging
import subprocess
import sys

import gym
import pytest

import wobdemo.universe as universe
from tests.support import ROOT
from tests.support.person import preview
from wobdemo import KeyEvent, PointerEvent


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
    assert done_n[1:] == [False] * len(others)
    status = {"env_status.episode_id": "2", "env_status.env_state": "running"}
    assert info["n"][0] == {"raw_reward": 1, **status}
    assert observation_n[0]["text"] != first["text"]


def test_a_script_that_clicks_grid_cells(runtime, request):
    """As public MiniWoB scripts do it."""
    _, dom = preview(runtime, "click-test", 3)
    x, y = map(int, dom.one("button").centre)
    env = gym.make("wob.mini.ClickTest-v0")
    assert env.spec.tags.get("wob")
    env = universe.wrappers.experimental.SoftmaxClickMouse(env)
    request.addfinalizer(env.close)
    env.configure(remotes=1, fps=5)
    env.seed(3)
    env.reset()
    assert (env.n, env.action_space.n) == (1, 256)
    _, _, done_n, info = env.step([255])
    assert (done_n, info["n"][0]["env_status.episode_id"]) == ([False], "1")
    _, reward_n, done_n, _ = env.step([x // 10 * 16 + (y - 50) // 10])
    assert done_n == [True]
    assert reward_n[0] > 0.9


def test_the_vnc_action_space():
    space = universe.spaces.VNCActionSpace(keys=["lshift", "slash"], buttonmasks=[0, 1])
    space.seed(0)
    samples = [space.sample() for _ in range(40)]
    assert all(map(space.contains, samples))
    assert {type(event) for (event,) in samples} == {KeyEvent, PointerEvent}
    assert [KeyEvent.by_name("slash")] in space
    assert [KeyEvent.by_name("a")] not in space
    assert [PointerEvent(5, 5, 4)] not in space


def test_configure_logging_writes_details_to_the_named_file(tmp_path, monkeypatch):
    log = logging.getLogger("wobdemo")
    monkeypatch.setattr(log, "handlers", [])
    monkeypatch.setattr(log, "level", log.level)
    universe.configure_logging(tmp_path / "log")
    logging.getLogger("wobdemo.runtimes").debug("a detail")
    log.handlers[-1].close()
    assert (tmp_path / "log").read_text() == "a detail\n"
