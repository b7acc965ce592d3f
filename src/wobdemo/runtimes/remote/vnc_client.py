"""Keeps a copy of a VNC server's screen, and sends it input."""

from __future__ import annotations

import socket
import threading
from collections.abc import Sequence

from wobdemo.core.screen import Box, Frame, blank
from wobdemo.protocols.rfb.client_messages import (
    ClientMessage,
    SetEncodings,
    UpdateRequest,
    encode_client_message,
)
from wobdemo.protocols.rfb.decoder import Decoder
from wobdemo.protocols.rfb.handshake import greet_server
from wobdemo.protocols.rfb.pixels import PixelFormat
from wobdemo.protocols.rfb.wire import Encoding, ProtocolError
from wobdemo.protocols.sockets import Channel

ANSWER_SECONDS = 10
# Asking for the cursor's shape keeps it out of the pixels. With no JPEG level, Tight is lossless.
_ENCODINGS = (Encoding.COPY_RECT, Encoding.ZLIB, Encoding.TIGHT, Encoding.ZRLE, Encoding.CURSOR)
_PIXEL_FORMAT = PixelFormat()


class VncClient:
    """Connects to a VNC server. Any call may raise OSError, EOFError or ProtocolError."""

    def __init__(
        self,
        host: str,
        port: int,
        password: str,
        encodings: Sequence[int] = _ENCODINGS,
        pixel_format: PixelFormat = _PIXEL_FORMAT,
    ) -> None:
        self._channel = Channel(socket.create_connection((host, port), ANSWER_SECONDS))
        self._changed, self._sending = threading.Condition(), threading.Lock()
        self._failure: Exception | None = None
        self._corner_paints = 0
        try:
            init = greet_server(self._channel.read, self._channel.write, password)
            self._channel.socket.settimeout(None)
            self.box = Box(0, 0, init.width, init.height)
            self._screen = blank(self.box)
            self._decoder = Decoder(init.width, init.height, pixel_format)
            self.send(pixel_format, SetEncodings(tuple(encodings)))
            threading.Thread(target=self._apply_updates, daemon=True).start()
            self._await_corner(self.box)
        except BaseException:
            self.close()
            raise

    def send(self, *messages: ClientMessage) -> None:
        with self._sending:
            self._channel.write(b"".join(map(encode_client_message, messages)))

    def picture(self, area: Box) -> Frame:
        """A copy of a part of the screen."""
        with self._changed:
            if self._failure:
                raise self._failure
            return area.of(self._screen).copy()

    def catch_up(self) -> None:
        """Returns once the copy is no older than this call.

        The far corner serves as a marker: when it comes back, every earlier change has come too.
        """
        self._await_corner(Box(self.box.width - 1, self.box.height - 1, 1, 1))

    def close(self) -> None:
        self._channel.close()

    def _await_corner(self, box: Box) -> None:
        """Asks for a box that holds the screen's last pixel, and waits until that is drawn."""
        with self._changed:
            before = self._corner_paints
            self.send(UpdateRequest(False, box))
            self._changed.wait_for(
                lambda: self._corner_paints > before or self._failure, ANSWER_SECONDS
            )
            if self._corner_paints == before:
                raise self._failure or TimeoutError("it sends no picture")

    def _apply_updates(self) -> None:
        corner = self.box.width - 1, self.box.height - 1
        try:
            while True:
                changes = self._decoder.read_message(self._channel.read)
                if changes is None:
                    continue
                self.send(UpdateRequest(True, self.box))
                with self._changed:
                    for change in changes:
                        change.apply(self._screen)
                    self._corner_paints += any(change.box.holds(*corner) for change in changes)
                    self._changed.notify_all()
        except (OSError, EOFError, ProtocolError) as error:
            with self._changed:
                self._failure = error
                self._changed.notify_all()
