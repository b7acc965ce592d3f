"""Carries views to the recorder page, and its input back."""

from __future__ import annotations

import contextlib
import json
import struct
import threading
from dataclasses import asdict
from pathlib import Path
from typing import Any

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import ServerConnection

from wobdemo.core import keys
from wobdemo.core.events import Event, KeyEvent, PointerEvent
from wobdemo.core.screen import TASK, Box, Frame, changed_box
from wobdemo.servers.webserver import LocalServer
from wobdemo.sessions.live.display import Client, Command, LiveDisplay, View

_MAX_UNSHOWN_FRAMES = 4
_COMMANDS = ("start", "pause", "finish", "discard", "restore")


class RecorderPage:
    def __init__(self, stage: LiveDisplay, port: int = 0) -> None:
        self._stage = stage
        self._senders: set[threading.Thread] = set()
        self._server = LocalServer(Path(__file__).with_name("static"), self._seat, port)
        self.url = self._server.url

    def close(self) -> None:
        for sender in list(self._senders):  # Lets each page hear how the session ended.
            sender.join(1)
        self._server.close()

    def _seat(self, socket: ServerConnection) -> None:
        page = _Page(self._stage, socket)
        sender = threading.Thread(target=page.send_views, daemon=True)
        sender.start()
        self._senders.add(sender)
        try:
            page.listen()
        finally:
            self._senders.discard(sender)


class _Page:
    def __init__(self, stage: LiveDisplay, socket: ServerConnection) -> None:
        self._stage, self._socket = stage, socket
        self._seat = Client()
        self._unshown: dict[int, View] = {}
        self._open = True

    def listen(self) -> None:
        self._stage.post(self._seat, Command("join"))
        try:
            for message in self._socket:
                with contextlib.suppress(ValueError, KeyError, TypeError, OverflowError):
                    if content := self._parse(json.loads(message)):
                        self._stage.post(self._seat, content)
        finally:
            self._open = False
            self._stage.post(self._seat, Command("leave"))

    def send_views(self) -> None:
        known, pictured, serial = None, View(), 0
        with contextlib.suppress(ConnectionClosed):
            while self._open:
                behind = known is not None and not known.shows_same(pictured)
                view = self._stage.next_view(known, 0.005 if behind else 0.1)
                messages: list[str | bytes] = []
                if view is not known:
                    messages.append(json.dumps(self._status(view)))
                if view.frame is None:
                    pictured = view
                elif not view.shows_same(pictured) and len(self._unshown) < _MAX_UNSHOWN_FRAMES:
                    earlier = pictured.frame if view.scene == pictured.scene else None
                    serial, pictured = serial + 1, view
                    self._unshown[serial] = view
                    # A new scene needs its status first. After that, the picture is more urgent.
                    messages.insert(
                        1 if earlier is None else 0, _patch(serial, earlier, view.frame)
                    )
                for message in messages:
                    self._socket.send(message)
                known = view
                if view.phase == "finished":
                    self._socket.close()
                    return

    def _status(self, view: View) -> dict[str, Any]:
        names = "phase", "task", "instruction", "time_ms", "time_limit_ms", "done", "goal", "notice"
        return {
            **{name: getattr(view, name) for name in names},
            "replaying": view.replaying,
            "last": view.last and asdict(view.last),
            "watching": view.controller not in (None, self._seat),
        }

    def _parse(self, message: dict[str, Any]) -> Event | View | Command | None:
        match message["type"]:
            case "pointer":
                return PointerEvent(int(message["x"]), int(message["y"]), message["buttons"] & 127)
            case "key":
                keysym = keys.from_name(str(message["key"]))
                return None if keysym is None else KeyEvent(keysym, bool(message["down"]))
            case "drawn":
                # The page skips frames that a newer one overtook, and those it was told to hide.
                drawn = self._unshown[message["serial"]]
                for serial in [n for n in list(self._unshown) if n <= message["serial"]]:
                    del self._unshown[serial]
                return drawn if message["shown"] else None
            case name if name in _COMMANDS:
                return Command(name, int(message.get("number", -1)))
        return None


def _patch(serial: int, earlier: Frame | None, frame: Frame) -> bytes:
    box = TASK if earlier is None else changed_box(earlier, frame) or Box(0, 0, 1, 1)
    return struct.pack(">IHHHH", serial, *box) + box.of(frame).tobytes()
