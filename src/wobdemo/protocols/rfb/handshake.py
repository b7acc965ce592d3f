"""The handshake at the start of an RFB connection."""

from __future__ import annotations

import re
import struct
from typing import NamedTuple

from wobdemo.protocols.rfb.password import response_to
from wobdemo.protocols.rfb.pixels import PixelFormat
from wobdemo.protocols.rfb.wire import (
    ProtocolError,
    Read,
    Write,
    WrongPassword,
    check_screen_size,
    read_sized,
    read_u32,
)

NO_SECURITY, PASSWORD_SECURITY = 1, 2
CHALLENGE_BYTES = 16
MAX_NAME_BYTES = 1 << 16


class ServerInit(NamedTuple):
    """The server's description of its screen, which ends the handshake."""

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
    """The minor version, 3, 7 or 8, that the peer's handshake follows."""
    line = read(12)
    match = re.fullmatch(rb"RFB (\d{3})\.(\d{3})\n", line)
    if not match:
        raise ProtocolError(f"it begins with {line!r}, not with an RFB version")
    version = int(match[1]), int(match[2])
    if version >= (3, 8):
        return 8
    return 7 if version == (3, 7) else 3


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


def accept_viewer(read: Read, write: Write, password: str, init: ServerInit) -> None:
    """The server's side. It always asks for a password, which macOS and Universe require."""
    import secrets  # It is slow to import, and readers of recordings do not need it.

    write(version_line(8))
    minor = read_version(read)
    if minor == 3:
        write(PASSWORD_SECURITY.to_bytes(4))
    else:
        write(bytes([1, PASSWORD_SECURITY]))
        if read(1)[0] != PASSWORD_SECURITY:
            raise ProtocolError("the viewer chose a security type that was not offered")
    challenge = secrets.token_bytes(CHALLENGE_BYTES)
    write(challenge)
    if not secrets.compare_digest(read(CHALLENGE_BYTES), response_to(challenge, password)):
        reason = b"Wrong password"
        write((1).to_bytes(4) + (len(reason).to_bytes(4) + reason if minor == 8 else b""))
        raise WrongPassword
    write(bytes(4))
    read(1)  # Whether to share the screen. It is shared regardless.
    write(bytes(init))


def greet_server(read: Read, write: Write, password: str) -> ServerInit:
    """The viewer's side, in version 3.3, which every server speaks."""
    read_version(read)
    write(version_line(3))
    security = read_u32(read)
    if security == PASSWORD_SECURITY:
        write(response_to(read(CHALLENGE_BYTES), password))
        if read_u32(read):
            raise WrongPassword
    elif security != NO_SECURITY:
        reason = b"" if security else read_sized(read, MAX_NAME_BYTES, "a refusal")
        raise ProtocolError(reason.decode(errors="replace") or f"it wants security type {security}")
    write(b"\1")
    return ServerInit.read(read)
