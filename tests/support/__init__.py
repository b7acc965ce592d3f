"""What the tests share."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path
from signal import SIGABRT, SIGCONT

import pytest

ROOT = Path(__file__).parents[2]
WOBDEMO = [sys.executable, "-m", "wobdemo"]


def require(present, reason):
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


def require_program(name):
    require(shutil.which(name), f"{name} is not installed")
    return shutil.which(name)


def shared(name):
    path = ROOT.parent / "shared" / name
    require(path.exists(), f"the real sample {name} is not beside this checkout")
    return path


def legacy_python():
    python = ROOT / ".legacy/bin/python"
    require(python.exists(), "Universe's Python 3.6 is not set up; `make test-all` does that")
    return python


def bound_by_permissions():
    """A command prefix under which even root must obey a file's mode."""
    if os.geteuid():
        return []
    return [require_program("setpriv"), "--bounding-set=-dac_override,-dac_read_search"]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def answers(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def run(*arguments, status=0, prefix=(), **options):
    """Runs the command as a user would. No command may ever show a traceback."""
    done = subprocess.run(
        [*prefix, *WOBDEMO, *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=200,
        **options,
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stdout + done.stderr
    return done


def record_scripted(tasks, count, folder):
    run("record", *tasks.split(), "--agent", "scripted", "--seed", 0, "-n", count, "-o", folder)
    return folder


def json_lines(*arguments, **options):
    return [json.loads(line) for line in run(*arguments, "--json", **options).stdout.splitlines()]


def eventually(look, seconds=30):
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.02)
    return found


class Background:
    """A command that runs while the test goes on."""

    def __init__(self, log, arguments, prefix=(), **options):
        self.out, self.err = log.with_suffix(".out"), log.with_suffix(".err")
        with self.out.open("w") as out, self.err.open("w") as err:
            self.process = subprocess.Popen(
                [*prefix, *WOBDEMO, *map(str, arguments)], stdout=out, stderr=err, **options
            )

    @property
    def said(self):
        return self.out.read_text() + self.err.read_text()

    def wait_for(self, words, seconds=60):
        """The first line that holds the words."""

        def look():
            ended = self.process.poll() is not None
            line = next((line for line in self.said.splitlines() if words in line), None)
            assert line or not ended, self.said
            return line

        return eventually(look, seconds)

    def finish(self, status=0, signal=None):
        if signal:
            self.process.send_signal(signal)
        ended_with = self._status_within(60)
        assert ended_with == status, f"exit status {ended_with}\n{self.said}"
        assert "Traceback" not in self.said, self.said
        return self.said

    def stop(self):
        self.process.terminate()
        self._status_within(20)

    def _status_within(self, seconds):
        try:
            return self.process.wait(seconds)
        except subprocess.TimeoutExpired:
            self.process.send_signal(SIGABRT)
            self.process.send_signal(SIGCONT)
            self.process.wait()
        pytest.fail(f"{self.process.args} did not end in {seconds} s:\n{self.said}")
