import pytest

import wobdemo
from tests.support import ROOT, run
from wobdemo.sessions.solvers import solvers


@pytest.mark.browser
def test_the_example_policy_is_recorded_under_its_name(tmp_path):
    arguments = "click-button", "--agent", "policy:act", "-n", 3, "-o", tmp_path
    run("record", *arguments, cwd=ROOT / "examples")
    labels = [(e.source, e.demonstrator, e.outcome) for e in wobdemo.load(tmp_path)]
    assert labels == [("agent", "policy:act", "success")] * 3


@pytest.mark.browser
def test_a_file_named_like_a_standard_module_is_the_one_loaded(tmp_path):
    (tmp_path / "ag").mkdir()
    (tmp_path / "ag/neighbour.py").write_text("KEY = 97")
    (tmp_path / "ag/random.py").write_text(
        "import random, neighbour, wobdemo\n"
        "def act(seen): return wobdemo.KeyEvent(random.choice([neighbour.KEY]))\n"
    )
    arguments = "click-test", "--agent", "ag/random.py:act", "-n", 1, "--time-limit", 0.1
    run("record", *arguments, "-o", "r", cwd=tmp_path)
    assert wobdemo.load(tmp_path / "r")[0].events()[0] == (0, wobdemo.KeyEvent(97))


@pytest.mark.parametrize(
    ("name", "status", "words"),
    [
        pytest.param("mine:fails", 1, "mine.py, line 1: ZeroDiv", marks=pytest.mark.browser),
        pytest.param("mine:babbles", 2, "is not an action", marks=pytest.mark.browser),
        ("mine:absent", 2, "has no attribute 'absent'"),
        ("mine:__name__", 2, "is not callable"),
        ("nowhere:act", 2, "No module named 'nowhere'"),
        ("nowhere.py:act", 2, "No such file"),
        ("mine", 2, "module:function"),
    ],
)
def test_a_faulty_policy_gets_one_message(tmp_path, name, status, words):
    (tmp_path / "mine.py").write_text("def fails(seen): 1 / 0\ndef babbles(seen): return 'left'\n")
    assert words in run("record", "click-test", "--agent", name, cwd=tmp_path, status=status).stderr


@pytest.mark.browser
@pytest.mark.parametrize("bug", [lambda driver: [][0], lambda driver: int("x")])
def test_a_bug_in_a_solver_is_reported_and_not_stored_as_a_failure(tmp_path, monkeypatch, bug):
    monkeypatch.setitem(solvers(), "click-test", bug)
    with pytest.raises(wobdemo.WobdemoError, match="solver for click-test has a bug, on seed 4"):
        wobdemo.record("click-test", tmp_path, agent="scripted", seed=4, episodes=1)
    assert [episode.complete for episode in wobdemo.load(tmp_path)] == [False]
