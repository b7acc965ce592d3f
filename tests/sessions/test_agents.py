from typing import get_args

import pytest

import wobdemo
from benchmarks.fidelity import TIMED, earns_in_miniwob, earns_in_ours, record
from tests.support import ROOT, run
from tests.support.peers import selenium_env
from wobdemo.core import tasks
from wobdemo.core.gestures.gesture import Kind
from wobdemo.env import WobEnv
from wobdemo.sessions.agents.scripted import ScriptedAgent
from wobdemo.sessions.replay.pool import replay_all
from wobdemo.sessions.solvers import solvers


@pytest.fixture(scope="module")
def solved(tmp_path_factory):
    chosen = [tasks.resolve(name) for name in solvers()]
    return record(ScriptedAgent(), chosen, 1, tmp_path_factory.mktemp("solved"), first_seed=100)


@pytest.mark.browser
def test_every_solver_succeeds_and_replays(solved):
    assert len(solved) >= 25
    assert [episode.task for episode in solved if episode.outcome != "success"] == []
    assert [v.episode.task for v in replay_all(solved) if not v.same_final_dom or v.reason] == []


@pytest.mark.browser
def test_solvers_use_every_kind_of_gesture(solved):
    assert {gesture.kind for episode in solved for gesture in episode.gestures()} == {
        *get_args(Kind)
    }


@pytest.mark.slow
@pytest.mark.parametrize("task", sorted(solvers().keys() - TIMED))
@pytest.mark.browser
def test_gestures_earn_the_reward(solved, task):
    with WobEnv(task) as env:
        assert earns_in_ours(env, next(episode for episode in solved if episode.task == task))


@pytest.mark.parametrize(
    "task", ["login-user", "choose-list", "drag-box", "read-table", "scroll-text-2"]
)
@pytest.mark.slow
@pytest.mark.browser
def test_converted_gestures_earn_it_in_miniwob_too(solved, task):
    with selenium_env(task) as env:
        assert earns_in_miniwob(env, next(episode for episode in solved if episode.task == task))


@pytest.mark.browser
def test_the_example_policy_is_recorded_under_its_name(tmp_path):
    run(
        "record",
        "click-button",
        "--agent",
        "policy:act",
        "-n",
        3,
        "-o",
        tmp_path,
        cwd=ROOT / "examples",
    )
    labels = [(e.source, e.demonstrator, e.outcome) for e in wobdemo.load(tmp_path)]
    assert labels == [("agent", "policy:act", "success")] * 3


@pytest.mark.parametrize(
    ("name", "status", "words"),
    [
        ("mine:fails", 1, "mine.py, line 1: ZeroDivisionError"),
        ("mine:babbles", 2, "'left' is no action"),
        ("mine:absent", 2, "has no attribute 'absent'"),
        ("nowhere:act", 2, "No module named 'nowhere'"),
        ("mine", 2, "module:function"),
    ],
)
@pytest.mark.browser
def test_a_faulty_policy_gets_one_message(tmp_path, name, status, words):
    (tmp_path / "mine.py").write_text("def fails(seen): 1 / 0\ndef babbles(seen): return 'left'\n")
    assert words in run("record", "click-test", "--agent", name, cwd=tmp_path, status=status).stderr
