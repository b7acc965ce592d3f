"""Listening on a port, and reading a socket in exact amounts."""

from __future__ import annotations

import contextlib
import ipaddress
import logging
import socket
from typing import BinaryIO

from wobdemo.core.errors import WobdemoError, cause_of

# The logger for the websockets library. A stray connection should not disturb a person at a task,
# and its debug messages would hold tokens and passwords.
quiet_logger = logging.getLogger("wobdemo.websockets")
quiet_logger.addHandler(logging.NullHandler())
quiet_logger.propagate = False
quiet_logger.setLevel(logging.CRITICAL)


class Channel:
    """A connected socket, read in exact amounts."""

    def __init__(self, connected: socket.socket) -> None:
        connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket = connected
        self._file: BinaryIO = connected.makefile("rb")

    def read(self, count: int) -> bytes:
        """Waits for `count` bytes. Raises EOFError if the connection ends first."""
        try:
            data = self._file.read(count)
        except ValueError:  # Closed by another thread.
            raise EOFError from None
        if len(data) < count:
            raise EOFError
        return data

    def write(self, data: bytes) -> None:
        self.socket.sendall(data)

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)  # Wakes a thread that is reading.
        self._file.close()
        self.socket.close()


def listen(host: str, port: int, flag: str) -> socket.socket:
    """A listening socket, or a WobdemoError that names the `flag` which chooses the port."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except (OSError, UnicodeError) as error:
        cause = cause_of(error).partition(" (while")[0]
        raise WobdemoError(
            f"Port {port} on {host} cannot be used: {cause}. Choose another with {flag}."
        ) from None


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
