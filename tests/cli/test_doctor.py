import pytest

from tests.support import json_lines, run


def test_a_sound_set_up_passes_and_nothing_is_created(tmp_path):
    statuses = {row["check"]: row["status"] for row in json_lines("doctor", "-o", tmp_path / "new")}
    assert [statuses[name] for name in ("browser", "ffmpeg", "task pages", "output folder")] == [
        "ok"
    ] * 4
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("variable", "check"),
    [
        ("WOBDEMO_BROWSER", "browser"),
        ("IMAGEIO_FFMPEG_EXE", "ffmpeg"),
        ("WOBDEMO_DIR", "output folder"),
    ],
)
def test_what_is_broken_fails_with_its_remedy(monkeypatch, variable, check):
    monkeypatch.setenv(variable, f"{__file__}/nothing")
    (line,) = [
        line for line in run("doctor", status=1).stdout.splitlines() if line.startswith("failed")
    ]
    assert f"{check}: " in line
    assert variable in line
