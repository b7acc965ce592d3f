import pytest

from tests.support import json_lines, run


@pytest.mark.browser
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
@pytest.mark.browser
def test_what_is_broken_fails_with_its_remedy(monkeypatch, variable, check):
    monkeypatch.setenv(variable, f"{__file__}/nothing")
    (line,) = [
        line for line in run("doctor", status=1).stdout.splitlines() if line.startswith("failed")
    ]
    assert f"{check}: " in line
    assert variable in line


@pytest.mark.parametrize(
    "last_words",
    [
        "FATAL:zygote_host_impl_linux.cc:207] Check failed: . : Operation not permitted (1)",
        "ERROR:zygote_host_impl_linux.cc:132] No usable sandbox!",
    ],
)
def test_a_sandbox_that_cannot_start_gets_its_remedy(tmp_path, monkeypatch, last_words):
    """As Chromium dies for an ordinary user in a container, with and without its SUID helper."""
    browser = tmp_path / "chromium"
    browser.write_text(f"#!/bin/sh\necho 156.0.0.0; echo '{last_words}' >&2; exit 1\n")
    browser.chmod(0o755)
    monkeypatch.setenv("WOBDEMO_BROWSER", str(browser))
    assert "WOBDEMO_NO_SANDBOX=1" in run("record", "click-test", "--no-open", status=1).stderr
