"""Sends the task's frames and the session's state to the recorder page, and takes its input."""

from __future__ import annotations

import contextlib
import json
import logging
import struct
import threading
import time
from dataclasses import asdict
from pathlib import Path
from typing import Any

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import ServerConnection

from wobdemo.core import keys
from wobdemo.core.events import Event, KeyEvent, PointerEvent
from wobdemo.core.screen import Box, Frame, changed_box
from wobdemo.servers.webserver import LocalServer
from wobdemo.sessions.live.clients import Client, Command, Input, Shown
from wobdemo.sessions.live.display import DisplayState, LiveDisplay

log = logging.getLogger(__name__)

_MAX_UNCONFIRMED_FRAMES = 4
_COMMANDS = ("start", "pause", "hide", "finish", "discard", "restore")


class RecorderPage:
    """Serves the page at `url`, from the moment it is made until `close`."""

    def __init__(self, display: LiveDisplay, port: int = 0) -> None:
        self._display = display
        self._senders: set[threading.Thread] = set()
        self._server = LocalServer(Path(__file__).with_name("static"), self._serve, port)
        self.url = self._server.url

    def close(self) -> None:
        self._display.close()
        for sender in list(self._senders):  # Each page first learns how the session ended.
            sender.join(1)
        self._server.close()

    def _serve(self, socket: ServerConnection) -> None:
        connection = _PageConnection(self._display, socket)
        sender = threading.Thread(target=connection.send_updates, daemon=True)
        sender.start()
        self._senders.add(sender)
        try:
            connection.read_messages()
        finally:
            self._senders.discard(sender)


class _PageConnection:
    """One open page. One thread reads from it, and another sends to it."""

    def __init__(self, display: LiveDisplay, socket: ServerConnection) -> None:
        self._display, self._socket = display, socket
        self._client = Client("page")
        self._unconfirmed: dict[int, Frame] = {}
        """By number, the frames that were sent and that the page has not yet drawn."""
        self._open = True

    def read_messages(self) -> None:
        self._display.send(self._client, Command("join"))
        try:
            for data in self._socket:
                try:
                    content = self._parse(json.loads(data))
                except (ValueError, KeyError, TypeError, OverflowError):
                    log.debug("%s sent a message that cannot be read", self._client)
                    continue
                if content:
                    self._display.send(self._client, content)
        finally:
            self._open = False
            self._display.send(self._client, Command("leave"))

    def send_updates(self) -> None:
        """Sends each new state, and the newest frame whenever the page has room for one."""
        known: DisplayState | None = None
        sent_frame: Frame | None = None
        sent_number = 0
        with contextlib.suppress(ConnectionClosed):
            while self._open:
                owes_frame = known and known.frame is not None and known.frame_number > sent_number
                state = self._display.next_state(known, 0.005 if owes_frame else 0.1)
                messages: list[str | bytes] = []
                if state is not known:
                    messages.append(json.dumps(self._status(state)))
                has_room = len(self._unconfirmed) < _MAX_UNCONFIRMED_FRAMES
                if state.frame is None:
                    sent_frame = None
                elif state.frame_number > sent_number and has_room:
                    patch = _patch(state.frame_number, sent_frame, state.frame)
                    # A task's first frame needs the status first. Later ones are more urgent.
                    messages.insert(1 if sent_frame is None else 0, patch)
                    sent_frame, sent_number = state.frame, state.frame_number
                    self._unconfirmed[sent_number] = sent_frame
                for message in messages:
                    self._socket.send(message)
                known = state
                if state.phase == "finished":
                    self._socket.close()
                    return

    def _status(self, state: DisplayState) -> dict[str, Any]:
        names = "phase", "task", "instruction", "time_ms", "time_limit_ms", "done", "goal", "notice"
        return {
            **{name: getattr(state, name) for name in names},
            "replaying": state.replaying,
            "last": state.last and asdict(state.last),
            "watching": state.controller not in (None, self._client),
            "spectator": state.is_spectator(self._client),
            "may_start": state.may_start(self._client),
            "clock_ms": time.monotonic() * 1000,
        }

    def _parse(self, message: dict[str, Any]) -> Input | Shown | Command | None:
        match message["type"]:
            case "pointer":
                x, y, buttons = int(message["x"]), int(message["y"]), message["buttons"] & 127
                return _input(PointerEvent(x, y, buttons), message)
            case "key":
                keysym = keys.from_name(str(message["key"]))
                if keysym is not None:
                    return _input(KeyEvent(keysym, bool(message["down"])), message)
            case "drawn":
                # The page skips frames that a newer one overtook, and those it was told to hide.
                number = int(message["number"])
                frame = self._unconfirmed[number]
                for earlier in [n for n in list(self._unconfirmed) if n <= number]:
                    del self._unconfirmed[earlier]
                return Shown(frame, number) if message["shown"] else None
            case name if name in _COMMANDS:
                return Command(name, int(message.get("number", -1)))
        return None


def _input(event: Event, message: dict[str, Any]) -> Input:
    """The page says when the event was made, by our clock, once a status has told it the time."""
    if message.get("clock_ms") is None:
        return Input(event)
    return Input(event, min(time.monotonic(), int(message["clock_ms"]) / 1000))


def _patch(number: int, earlier: Frame | None, frame: Frame) -> bytes:
    """The frame's number and size, the box in which it differs from `earlier`, and its pixels."""
    height, width, _ = frame.shape
    box = Box(0, 0, width, height)
    if earlier is not None and earlier.shape == frame.shape:
        box = changed_box(earlier, frame) or Box(0, 0, 1, 1)
    return struct.pack(">I6H", number, width, height, *box) + box.of(frame).tobytes()
