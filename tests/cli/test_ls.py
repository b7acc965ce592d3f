import subprocess
import sys

import pytest

from tests.support import ROOT, WOBDEMO, json_lines, run
from tests.support.recordings import write_episodes


@pytest.fixture
def folder(tmp_path):
    write_episodes(tmp_path / "a", [1, -1, 0.5])
    write_episodes(tmp_path / "b", [1], "enter-text", source="agent", demonstrator="bot", seed=10)
    return tmp_path


def test_json_has_the_public_attributes(folder):
    assert json_lines("ls", folder / "b") == [
        {
            "path": str(folder / "b"), "index": 0, "task": "enter-text", "seed": 10,
            "instruction": "Do thing 0.", "demonstrator": "bot", "source": "agent", "reward": 0.9,
            "raw_reward": 1, "outcome": "success", "complete": True, "duration": 1,
            "data_mode": None, "size": [160, 210], "timed_out": False, "lag": None,
            "verified": None, "note": None,
        }
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("filters", "seeds"),
    [
        ("--task wob.mini.EnterText-v0", [10]),
        ("--task terminal", []),
        ("--task Click-*", [0, 1, 2]),
        ("--task drag-*", []),
        ("--outcome partial --outcome failure", [1, 2]),
        ("--source human --episodes 0,2-9", [0, 2]),
        ("--demonstrator bot", [10]),
        ("--min-reward 0.5", [0, 2, 10]),
    ],
)
def test_filters(folder, filters, seeds):
    assert [row["seed"] for row in json_lines("ls", folder, *filters.split())] == seeds


def test_wrong_filters_are_wrong_calls(folder):
    assert "3,5-9" in run("ls", folder, "--episodes", "9-5", status=2).stderr
    assert "enter-text" in run("ls", folder, "--task", "entr-text", status=2).stderr


def test_a_bad_recording_is_named_and_the_exit_code_tells(folder):
    (folder / "a" / "client.fbs").write_bytes(b"")
    done = run("ls", folder, status=1)
    assert "enter-text" in done.stdout
    assert f"{folder}/a/client.fbs" in done.stderr


def test_recorded_text_cannot_steer_the_terminal(tmp_path):
    write_episodes(tmp_path / "r", [1], instruction="\x1b[2J\nnext")
    assert r"\x1b[2J\nnext" in run("ls", tmp_path).stdout


def test_a_closed_pipe_ends_quietly(folder):
    ls = subprocess.Popen([*WOBDEMO, "ls", folder], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    ls.stdout.close()
    assert ls.stderr.read() == b""


def test_the_example_prints_episodes_frames_and_actions(folder):
    printed = subprocess.check_output(
        [sys.executable, ROOT / "examples/example.py", folder], text=True
    )
    assert "Episode 2 of click-button: Do thing 2." in printed
    assert "frame 10: (210, 160, 3) uint8 PointerEvent(x=2, y=100, buttonmask=1)" in printed


def test_summary(folder):
    ann, bot = json_lines("ls", folder, "--summary")
    size = sum(path.stat().st_size for path in (folder / "a").iterdir())
    assert ann == {
        "task": "click-button",
        "demonstrator": "ann",
        "source": "human",
        "data_mode": None,
        "episodes": 3,
        "successes": 1,
        "mismatches": 0,
        "success_rate": 1 / 3,
        "median_duration": 1,
        "bytes": pytest.approx(size, abs=2),
    }
    assert (bot["task"], bot["success_rate"]) == ("enter-text", 1)
    assert "33%" in run("ls", folder, "--summary").stdout
