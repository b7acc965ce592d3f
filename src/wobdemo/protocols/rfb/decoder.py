"""Turns what a server sends into changes of a picture."""

from __future__ import annotations

import struct
from typing import NamedTuple

from wobdemo.core.screen import Box, Frame
from wobdemo.protocols.rfb import zrle
from wobdemo.protocols.rfb.client_messages import skip_cut_text
from wobdemo.protocols.rfb.pixels import PixelFormat
from wobdemo.protocols.rfb.tight import TightDecoder
from wobdemo.protocols.rfb.wire import Encoding, Inflater, ProtocolError, Read, read_sized

RECTANGLE = struct.Struct(">HHHHi")
_MAX_CURSOR_SIDE = 1024
_MAX_SCREENS_PER_UPDATE = 16


class Change(NamedTuple):
    """One rectangle of a screen update."""

    box: Box
    content: Frame | Box
    """The pixels, one colour to fill with, or the place to copy from."""

    def within(self, area: Box) -> Change | None:
        """The part that changes the area, in the area's coordinates."""
        part = self.box.within(area)
        if part is None:
            return None
        x, y, width, height = part
        right, down, content = x - self.box.x, y - self.box.y, self.content
        if isinstance(content, Box):
            content = Box(content.x + right - area.x, content.y + down - area.y, width, height)
        elif content.ndim == 3:
            content = content[down : down + height, right : right + width]
        return Change(Box(x - area.x, y - area.y, width, height), content)

    def apply(self, screen: Frame) -> None:
        place, content = self.box.of(screen), self.content
        if isinstance(content, Box):
            place[:] = content.of(screen)
        elif content.flags.c_contiguous:
            place[:] = content
        else:
            for channel in range(3):  # Several times as fast as one copy in steps of three bytes.
                place[..., channel] = content[..., channel]


class Decoder:
    """Decodes one connection's messages. A deep copy carries on from the same message."""

    def __init__(self, width: int, height: int, pixel_format: PixelFormat) -> None:
        self.width, self.height, self.pixel_format = width, height, pixel_format
        self.zlib = Inflater()
        self._zrle = Inflater()
        self._tight = TightDecoder()

    def read_message(self, read: Read) -> list[Change] | None:
        """The changes in the next message, or None if it is not a screen update."""
        return self.read_body(read(1)[0], read)

    def read_body(self, kind: int, read: Read) -> list[Change] | None:
        """Like `read_message`, for a caller that has read the type byte."""
        match kind:
            case 0:
                return self._read_update(read)
            case 1:  # A colour map, which true colour ignores.
                read(6 * int.from_bytes(read(5)[3:]))
            case 2:  # The bell.
                pass
            case 3:
                skip_cut_text(read)
            case _:
                raise ProtocolError(f"the server sent a message of unknown type {kind}")
        return None

    def _read_update(self, read: Read) -> list[Change]:
        changes = []
        pixels_left = _MAX_SCREENS_PER_UPDATE * self.width * self.height
        for _ in range(int.from_bytes(read(3)[1:])):
            x, y, width, height, encoding = RECTANGLE.unpack(read(12))
            if encoding == Encoding.LAST_RECT:
                break
            if encoding == Encoding.CURSOR:  # Frames carry no cursor, so its shape is skipped.
                if max(width, height) > _MAX_CURSOR_SIDE:
                    raise ProtocolError(f"a cursor claims {width}x{height} pixels")
                read((width * self.pixel_format.size + (width + 7) // 8) * height)
            elif encoding == Encoding.DESKTOP_SIZE:
                if (width, height) != (self.width, self.height):
                    raise ProtocolError("the screen changes its size, which is unsupported")
            else:
                box = self._on_screen(Box(x, y, width, height))
                pixels_left -= width * height
                if pixels_left < 0:
                    raise ProtocolError(
                        f"one update paints the screen over {_MAX_SCREENS_PER_UPDATE} times"
                    )
                changes.append(Change(box, self._read_content(read, width, height, encoding)))
        return changes

    def _read_content(self, read: Read, width: int, height: int, encoding: int) -> Frame | Box:
        size = width * height * self.pixel_format.size
        match encoding:
            case Encoding.RAW:
                return self.pixel_format.to_rgb(read(size)).reshape(height, width, 3)
            case Encoding.ZLIB:
                data = self.zlib.exactly(_read_compressed(read, size), size)
                return self.pixel_format.to_rgb(data).reshape(height, width, 3)
            case Encoding.COPY_RECT:
                x, y = struct.unpack(">HH", read(4))
                return self._on_screen(Box(x, y, width, height))
            case Encoding.ZRLE:
                limit = zrle.size_limit(width, height)
                data = self._zrle.at_most(_read_compressed(read, limit), limit)
                return zrle.decode(data, width, height, self.pixel_format)
            case Encoding.TIGHT:
                return self._tight.decode(read, width, height, self.pixel_format)
        raise ProtocolError(
            f"a rectangle has encoding {encoding}; only Raw, CopyRect, Zlib, ZRLE, Tight"
            " and Cursor are supported"
        )

    def _on_screen(self, box: Box) -> Box:
        if box.x + box.width > self.width or box.y + box.height > self.height:
            raise ProtocolError(
                f"a {box.width}x{box.height} rectangle at ({box.x}, {box.y}) leaves the screen"
            )
        return box


def _read_compressed(read: Read, inflated_size: int) -> bytes:
    return read_sized(read, 2 * inflated_size + 1024, "a compressed rectangle")
