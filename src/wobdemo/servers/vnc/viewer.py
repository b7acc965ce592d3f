"""One viewer's connection, after its handshake."""

from __future__ import annotations

import contextlib
import threading

from wobdemo.core.events import KeyEvent, PointerEvent
from wobdemo.core.screen import SCREEN, TASK_ON_SCREEN, Box, Frame, changed_box
from wobdemo.protocols.rfb.client_messages import SetEncodings, UpdateRequest, read_client_message
from wobdemo.protocols.rfb.encoder import COLOUR_MAP_FORMAT, Encoder, colour_map
from wobdemo.protocols.rfb.pixels import PixelFormat
from wobdemo.protocols.rfb.wire import Encoding
from wobdemo.protocols.sockets import Channel
from wobdemo.servers.vnc import desktop
from wobdemo.sessions.live.display import Client, Command, LiveDisplay, View


class Viewer:
    def __init__(self, stage: LiveDisplay, channel: Channel) -> None:
        self._stage, self._channel = stage, channel
        self._seat = Client(starts_by_pressing=True)
        self._encoder = Encoder(Encoding.RAW, PixelFormat())
        self._screen = desktop.background()
        self._drawn: dict[Box, Frame] = {}
        self._shown = View()
        self._open = True
        # What the viewer has asked for, guarded by the lock.
        self._lock = threading.Condition()
        self._requested = False
        self._owed = [SCREEN]  # Universe's very first request is an incremental one.
        self._owed_cursor = self._owed_colour_map = self._takes_cursor = False

    def serve(self) -> None:
        self._stage.post(self._seat, Command("join"))
        sender = threading.Thread(target=self._send_updates, daemon=True)
        sender.start()
        try:
            while True:
                self._hear()
        finally:
            self._open = False
            self._channel.close()
            sender.join()  # Nothing of this seat's may be posted after it has left.
            self._stage.post(self._seat, Command("leave"))

    def _hear(self) -> None:
        message = read_client_message(self._channel.read)
        if isinstance(message, PointerEvent):
            x, y = message.x - TASK_ON_SCREEN.x, message.y - TASK_ON_SCREEN.y
            self._stage.post(self._seat, PointerEvent(x, y, message.buttonmask & 127))
        elif isinstance(message, KeyEvent):
            self._stage.post(self._seat, message)
        elif message is not None:
            with self._lock:
                self._note(message)
                self._lock.notify()
            if isinstance(message, UpdateRequest) and not message.incremental:
                self._stage.publish()  # Wakes the sender, which may be waiting for a change.

    def _note(self, message: UpdateRequest | SetEncodings | PixelFormat) -> None:
        if isinstance(message, UpdateRequest):
            self._requested = True
            if not message.incremental and (box := message.box.within(SCREEN)):
                self._owed = [SCREEN] if len(self._owed) > 8 else [*{*self._owed, box}]
            return
        if isinstance(message, SetEncodings):
            listed = message.encodings
            self._encoder.encoding = Encoding.ZLIB if Encoding.ZLIB in listed else Encoding.RAW
            self._takes_cursor = Encoding.CURSOR in listed
        else:
            self._encoder.pixel_format = message if message.true_colour else COLOUR_MAP_FORMAT
            self._owed_colour_map = not message.true_colour
        self._owed_cursor = self._takes_cursor

    def _send_updates(self) -> None:
        known = None
        with contextlib.suppress(OSError):
            while self._open:
                with self._lock:
                    if not self._lock.wait_for(lambda: self._requested, 0.1):
                        continue
                    urgent = bool(self._owed)
                known = self._stage.next_view(None if urgent else known)
                with self._lock:
                    known = self._stage.view
                    message = self._update_for(known)
                if message:
                    if not known.shows_same(self._shown):
                        self._stage.post(self._seat, known)
                    self._shown = known
                    self._channel.write(message)

    def _update_for(self, view: View) -> bytes:
        boxes, self._owed = self._owed, []
        for box, picture in desktop.parts(view, self._seat):
            if picture is not self._drawn.get(box):
                self._drawn[box] = picture
                if change := changed_box(box.of(self._screen), picture):
                    boxes.append(change._replace(x=box.x + change.x, y=box.y + change.y))
                box.of(self._screen)[:] = picture
        if not boxes:
            return b""
        self._requested = False
        boxes = [SCREEN] if SCREEN in boxes else boxes
        palette = colour_map() if self._owed_colour_map else b""
        cursor = desktop.cursor() if self._owed_cursor else None
        self._owed_cursor = self._owed_colour_map = False
        patches = [(box.x, box.y, box.of(self._screen)) for box in boxes]
        return palette + self._encoder.update(patches, cursor)
