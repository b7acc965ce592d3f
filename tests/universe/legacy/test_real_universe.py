import hashlib
import json
import os
import subprocess
from pathlib import Path

import pytest

import wobdemo
from tests.support import legacy_python, run

pytestmark = [pytest.mark.slow, pytest.mark.browser]


def in_python_3_6(script, argument, result):
    command = [legacy_python(), Path(__file__).with_name(script), argument, result]
    subprocess.run(
        command, env={**os.environ, "UNIVERSE_NTPDATE_TIMEOUT": "0.2"}, check=True, timeout=120
    )
    return json.loads(result.read_text())


def test_its_client_sees_clicks_and_is_rewarded(served, tmp_path):
    got = in_python_3_6("client.py", served.address, tmp_path / "result")
    assert len(got["rewards"]) == 2
    assert all(0 < reward < 1 for reward in got["rewards"])
    assert {"instruction": "Click the button."} in got["texts"]


@pytest.mark.parametrize("encoding", ["zlib", "raw"])
def test_its_file_reader_gets_our_pixels(tmp_path, encoding):
    run(
        "record", "drag-box", "--agent", "scripted", "-n", 3, "--encoding", encoding, "-o", tmp_path
    )
    episodes = wobdemo.load(tmp_path)
    theirs = in_python_3_6("reader.py", episodes[0].path, tmp_path / "result")
    ours = {}
    for reader in (episode._reader for episode in episodes):
        times = [t for t in map(int, theirs) if reader.start_ms <= t <= reader.end_ms]
        frames = reader.frames_at(t - reader.start_ms for t in times)
        for time_ms, frame in zip(times, frames, strict=True):
            ours[str(time_ms)] = hashlib.sha256(frame.tobytes()).hexdigest()
    assert ours == theirs
    assert len(set(ours.values())) > 12
