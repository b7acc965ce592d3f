"""Turns changes of a picture into a server's messages."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Sequence

from wobdemo.rfb.decoder import RECTANGLE
from wobdemo.rfb.pixels import PixelFormat
from wobdemo.rfb.wire import Encoding
from wobdemo.screen import Frame


class Encoder:
    """Writes Raw or Zlib, the two encodings that every reader of Universe's files knows."""

    def __init__(self, encoding: Encoding, pixel_format: PixelFormat) -> None:
        self.encoding, self.pixel_format = encoding, pixel_format
        self._deflater = zlib.compressobj()
        self._forget = False

    def forget_history(self) -> None:
        """Lets a reader start at the next update, while the zlib stream stays one."""
        self._forget = True

    def update(self, patches: Sequence[tuple[int, int, Frame]]) -> bytes:
        """One FramebufferUpdate, from pictures and the x and y at which each goes."""
        parts = [struct.pack(">xxH", len(patches))]
        for x, y, rgb in patches:
            height, width, _ = rgb.shape
            parts.append(RECTANGLE.pack(x, y, width, height, self.encoding))
            data = self.pixel_format.from_rgb(rgb)
            if self.encoding == Encoding.ZLIB:
                data = self._deflate(data)
                parts.append(len(data).to_bytes(4))
            parts.append(data)
        return b"".join(parts)

    def _deflate(self, data: bytes) -> bytes:
        reset = self._deflater.flush(zlib.Z_FULL_FLUSH) if self._forget else b""
        self._forget = False
        return reset + self._deflater.compress(data) + self._deflater.flush(zlib.Z_SYNC_FLUSH)
