import pytest

import wobdemo
from benchmarks.fidelity import record
from tests.support import ROOT, run
from wobdemo import tasks
from wobdemo.demonstrators.scripted import Scripted
from wobdemo.demonstrators.solvers import solvers
from wobdemo.replay.pool import replay_all


def test_every_solver_succeeds_and_replays(tmp_path):
    chosen = [tasks.resolve(name) for name in solvers()]
    episodes = record(Scripted(chosen), chosen, 1, tmp_path, first_seed=100)
    assert len(episodes) >= 25
    assert [episode.task for episode in episodes if episode.outcome != "success"] == []
    assert [v.episode.task for v in replay_all(episodes) if not v.same_final_dom or v.reason] == []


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
def test_a_faulty_policy_gets_one_message(tmp_path, name, status, words):
    (tmp_path / "mine.py").write_text("def fails(seen): 1 / 0\ndef babbles(seen): return 'left'\n")
    assert words in run("record", "click-test", "--agent", name, cwd=tmp_path, status=status).stderr
