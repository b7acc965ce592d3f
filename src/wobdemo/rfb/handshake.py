"""The opening of an RFB connection."""

from __future__ import annotations

import re
import struct
from dataclasses import dataclass

from wobdemo.rfb.pixels import PixelFormat
from wobdemo.rfb.wire import ProtocolError, Read, check_screen_size, read_sized, read_u32

NO_SECURITY, PASSWORD_SECURITY = 1, 2
CHALLENGE_BYTES = 16
MAX_NAME_BYTES = 1 << 16


@dataclass(frozen=True)
class ServerInit:
    width: int
    height: int
    pixel_format: PixelFormat
    name: bytes = b"wobdemo"

    @classmethod
    def read(cls, read: Read) -> ServerInit:
        width, height = struct.unpack(">HH", read(4))
        check_screen_size(width, height)
        pixel_format = PixelFormat.parse(read(16))
        return cls(width, height, pixel_format, read_sized(read, MAX_NAME_BYTES, "a desktop name"))

    def __bytes__(self) -> bytes:
        size = struct.pack(">HH", self.width, self.height)
        return size + bytes(self.pixel_format) + len(self.name).to_bytes(4) + self.name


def version_line(minor: int) -> bytes:
    return b"RFB 003.%03d\n" % minor


def read_version(read: Read) -> int:
    """The minor version, 3, 7 or 8, by which the peer's handshake goes."""
    line = read(12)
    match = re.fullmatch(rb"RFB (\d{3})\.(\d{3})\n", line)
    if not match:
        raise ProtocolError(f"it opens with {line!r}, not with an RFB version")
    version = int(match[1]), int(match[2])
    return 8 if version >= (3, 8) else 7 if version == (3, 7) else 3


def read_recorded_handshake(server: Read, client: Read) -> ServerInit:
    """Follows both sides of a past handshake, and leaves each at its first message."""
    minor = min(read_version(server), read_version(client))
    if minor == 3:
        security = read_u32(server)
    else:
        server(server(1)[0])
        security = client(1)[0]
    if security == PASSWORD_SECURITY:
        server(CHALLENGE_BYTES)
        client(CHALLENGE_BYTES)
    elif security != NO_SECURITY:
        raise ProtocolError(f"the connection used security type {security}, which is unsupported")
    if (security == PASSWORD_SECURITY or minor == 8) and read_u32(server):
        raise ProtocolError("the server refused the viewer's password")
    client(1)
    return ServerInit.read(server)


def handshake_to_record(init: ServerInit) -> tuple[list[bytes], list[bytes]]:
    """The server's and the viewer's messages, as the 2017 recorder stored them.

    The challenge and its response are zeros: a real pair would let the password be guessed.
    """
    dummy = bytes(CHALLENGE_BYTES)
    server = [version_line(3), PASSWORD_SECURITY.to_bytes(4), dummy, bytes(4), bytes(init)]
    return server, [version_line(3), dummy, b"\1"]
