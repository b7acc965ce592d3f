"""Lets viewers in. Whatever a connection does wrong, it only ends itself."""

from __future__ import annotations

import contextlib
import select
import socket
import threading
import time

from wobdemo.core.errors import UsageError
from wobdemo.core.screen import SCREEN
from wobdemo.protocols import sockets
from wobdemo.protocols.rfb.handshake import ServerInit, accept_viewer
from wobdemo.protocols.rfb.password import DEFAULT_PASSWORD
from wobdemo.protocols.rfb.pixels import PixelFormat
from wobdemo.protocols.rfb.wire import ProtocolError
from wobdemo.servers.vnc.viewer import Viewer
from wobdemo.sessions.live.display import LiveDisplay

_HANDSHAKE_SECONDS = 120  # A person types the password in the middle of it.
_MAX_HANDSHAKES = 32


def check_exposure(host: str, password: str, allow_default: bool = False) -> None:
    if not password:
        raise UsageError("The password is empty. Give one with --password.")
    if password == DEFAULT_PASSWORD and not sockets.is_loopback(host) and not allow_default:
        raise UsageError(
            f"Listening on {host or 'every address'} with the default password would let anyone in."
            " Give another with --password, or listen on 127.0.0.1 and use an SSH tunnel."
        )


class VncServer:
    def __init__(self, stage: LiveDisplay, host: str, port: int, password: str) -> None:
        self._stage, self._password = stage, password
        self._listener = sockets.listen(host, port, "--vnc-port")
        self.port: int = self._listener.getsockname()[1]
        self._channels: set[sockets.Channel] = set()
        self._greeting: list[sockets.Channel] = []
        self._open = True
        self._thread = threading.Thread(target=self._accept, daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._open = False
        self._thread.join()
        self._listener.close()
        for channel in list(self._channels):
            channel.close()

    def _accept(self) -> None:
        while self._open:
            try:
                if select.select([self._listener], [], [], 0.1)[0]:
                    self._admit(self._listener.accept()[0])
            except OSError:
                time.sleep(0.1)

    def _admit(self, connected: socket.socket) -> None:
        channel = sockets.Channel(connected)
        self._channels.add(channel)
        self._greeting.append(channel)
        # Silent connections give way to new ones, so they cannot lock a person out.
        for oldest in self._greeting[:-_MAX_HANDSHAKES]:
            oldest.close()
        threading.Thread(target=self._serve, args=[channel], daemon=True).start()

    def _serve(self, channel: sockets.Channel) -> None:
        init = ServerInit(SCREEN.width, SCREEN.height, PixelFormat())
        with contextlib.suppress(OSError, EOFError, ProtocolError), contextlib.closing(channel):
            try:
                channel.socket.settimeout(_HANDSHAKE_SECONDS)
                accept_viewer(channel.read, channel.write, self._password, init)
            finally:
                self._greeting.remove(channel)
            channel.socket.settimeout(None)
            Viewer(self._stage, channel).serve()
        self._channels.discard(channel)
