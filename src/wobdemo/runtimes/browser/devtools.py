"""A browser process, and the DevTools protocol over its pipe.

A pipe opens no port, is faster than a socket, and ends the browser even if we are killed.
"""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import re
import selectors
import shutil
import signal
import subprocess
import tempfile
import weakref
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from wobdemo.core.errors import RuntimeLost

Message = dict[str, Any]
ANSWER_SECONDS = 30

# Chromium wants its pipe on descriptors 3 and 4. The shell outlives us to remove the profile.
_LAUNCHER = 'profile=$1; shift; "$@" 3<&0 4>&1 </dev/null >&2; rm -rf "$profile"'


class Refused(RuntimeLost):
    """The browser lives, but answered with an error."""


class DevTools:
    def __init__(self, command: Sequence[str]) -> None:
        self.session: str | None = None
        self.handlers: dict[str, Callable[[Message], None]] = {}
        self._ids = itertools.count(1)
        self._answers: dict[int, Message | None] = {}
        self._unread = bytearray()
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        profile = tempfile.mkdtemp(prefix="wobdemo-browser-")
        flags = ["--remote-debugging-pipe", f"--user-data-dir={profile}"]
        self._process = subprocess.Popen(
            ["/bin/sh", "-c", _LAUNCHER, "sh", profile, *command, *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            bufsize=0,
            process_group=0,  # Ctrl+C is ours to handle.
        )
        assert self._process.stdin
        assert self._process.stdout
        self._to, self._from = self._process.stdin.fileno(), self._process.stdout.fileno()
        # Some builds for macOS lack poll.
        self._readable = getattr(selectors, "PollSelector", selectors.SelectSelector)()
        self._readable.register(self._from, selectors.EVENT_READ)
        self._finalizer = weakref.finalize(
            self, _stop, self._process, self._log, profile, os.getpid()
        )

    def call(self, method: str, **params: Any) -> Message:
        return self.answer(self.ask(method, **params))

    def ask(self, method: str, **params: Any) -> int:
        """Sends a command whose answer is fetched later, by the number returned."""
        number = self.tell(method, **params)
        self._answers[number] = None
        return number

    def tell(self, method: str, **params: Any) -> int:
        """Sends a command whose answer is of no interest."""
        message: Message = {"id": next(self._ids), "method": method, "params": params}
        if self.session:
            message["sessionId"] = self.session
        data = json.dumps(message).encode() + b"\0"
        if not self._finalizer.alive:
            raise RuntimeLost("The browser has been closed.")
        try:
            while data:
                data = data[os.write(self._to, data) :]
        except OSError:
            raise self._lost("has quit") from None
        number: int = message["id"]
        return number

    def answer(self, number: int) -> Message:
        self.wait_until(lambda: self.answered(number))
        reply = self._answers.pop(number) or {}
        if "error" in reply:
            raise Refused(f"The browser refused a command: {reply['error'].get('message')}")
        result: Message = reply["result"]
        return result

    def answered(self, number: int) -> bool:
        return self._answers[number] is not None

    def wait_until(self, condition: Callable[[], object]) -> None:
        while not condition():
            if not self.receive(ANSWER_SECONDS):
                raise self._lost(f"has not answered for {ANSWER_SECONDS} s")

    def receive(self, seconds: float) -> bool:
        """Handles what arrives next. False if nothing does in time."""
        if not self._readable.select(seconds):
            return False
        if not (data := os.read(self._from, 1 << 18)):
            raise self._lost("has quit")
        self._unread += data
        while (end := self._unread.find(0)) >= 0:
            message = json.loads(self._unread[:end])
            del self._unread[: end + 1]
            if message.get("id") in self._answers:
                self._answers[message["id"]] = message
            elif message.get("method") in ("Inspector.targetCrashed", "Inspector.detached"):
                raise self._lost("has crashed")
            elif handler := self.handlers.get(message.get("method")):
                handler(message["params"])
        return True

    def close(self) -> None:
        self._finalizer()

    def _lost(self, how: str) -> RuntimeLost:
        self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - 4000))
        said = self._log.read().decode(errors="replace")
        if re.search("No usable sandbox|FATAL.*(sandbox|zygote_host)", said):
            return RuntimeLost(
                "The browser cannot start its sandbox on this system. In a container, set"
                " WOBDEMO_NO_SANDBOX=1. Elsewhere, do that or install the system's own Chromium"
                " with its sandbox package."
            )
        fatal = [line[:300] for line in said.splitlines() if re.search("FATAL|error while", line)]
        words = f" It said: {fatal[-1]}" if fatal else ""
        return RuntimeLost(f"The browser {how}. If it does so again, run `wobdemo doctor`.{words}")


def _stop(process: subprocess.Popen[bytes], log: Any, profile: str, owner: int) -> None:
    if os.getpid() != owner:  # A forked child must leave its parent's browser alone.
        return
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)  # Nothing in the profile is worth a slow exit.
    with process:
        log.close()
    lock = Path(profile, "SingletonSocket")  # Full Chrome keeps this in a folder of its own.
    if lock.is_symlink():
        with contextlib.suppress(OSError):
            socket = lock.readlink()
            for name in (socket.name, "SingletonCookie"):
                socket.with_name(name).unlink(missing_ok=True)
            socket.parent.rmdir()
    shutil.rmtree(profile, ignore_errors=True)
