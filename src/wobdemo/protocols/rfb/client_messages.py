"""What a viewer sends after the handshake."""

from __future__ import annotations

import struct
from typing import NamedTuple

from wobdemo.core.events import KeyEvent, PointerEvent
from wobdemo.core.screen import Box
from wobdemo.protocols.rfb.pixels import PixelFormat
from wobdemo.protocols.rfb.wire import MAX_TEXT_BYTES, ProtocolError, Read

# Universe's client presses this in every episode to measure lag. It is not input.
_PROBE_KEY = 0xBEEF1

_REQUEST = struct.Struct(">?HHHH")
_KEY = struct.Struct(">?xxI")
POINTER, POINTER_TYPE = struct.Struct(">BHH"), 5


class SetEncodings(NamedTuple):
    """The encodings that a viewer accepts, best first."""

    encodings: tuple[int, ...]


class UpdateRequest(NamedTuple):
    """Asks for a box of the screen, or with `incremental` only for its changes."""

    incremental: bool
    box: Box


ClientMessage = PixelFormat | SetEncodings | UpdateRequest | KeyEvent | PointerEvent


def read_client_message(read: Read) -> ClientMessage | None:
    """The next message, or None for one that means nothing to us."""
    match read(1)[0]:
        case 5:
            buttonmask, x, y = POINTER.unpack(read(5))
            return PointerEvent(x, y, buttonmask)
        case 3:
            incremental, *box = _REQUEST.unpack(read(9))
            return UpdateRequest(incremental, Box(*box))
        case 4:
            return parse_key(read(7))
        case 0:
            return PixelFormat.parse(read(19)[3:])
        case 2:
            count = int.from_bytes(read(3)[1:])
            return SetEncodings(struct.unpack(f">{count}i", read(4 * count)))
        case 6:
            skip_cut_text(read)
            return None
        case kind:
            raise ProtocolError(f"the viewer sent a message of unknown type {kind}")


def parse_key(body: bytes) -> KeyEvent | None:
    """The event in a key message, after its type byte. None for Universe's probe."""
    down, key = _KEY.unpack(body)
    return None if key == _PROBE_KEY else KeyEvent(key, down)


def skip_cut_text(read: Read) -> None:
    """Passes over a clipboard message, after its type byte."""
    length = abs(int.from_bytes(read(7)[3:], signed=True))  # The extended form is negative.
    if length > MAX_TEXT_BYTES:
        raise ProtocolError(f"a clipboard claims {length} bytes, and the limit is {MAX_TEXT_BYTES}")
    read(length)


def encode_client_message(message: ClientMessage) -> bytes:
    match message:
        case PointerEvent(x, y, buttonmask):
            return b"\5" + POINTER.pack(buttonmask, x, y)
        case KeyEvent(key, down):
            return b"\4" + _KEY.pack(down, key)
        case UpdateRequest(incremental, box):
            return b"\3" + _REQUEST.pack(incremental, *box)
        case SetEncodings(encodings):
            return struct.pack(f">BxH{len(encodings)}i", 2, len(encodings), *encodings)
        case PixelFormat():
            return bytes(4) + bytes(message)
