"""The client's end of the rewarder's WebSocket."""

from __future__ import annotations

import contextlib
import queue
import threading
import time
from typing import Any

from websockets.exceptions import ConnectionClosed, InvalidStatus, WebSocketException
from websockets.sync.client import connect

from wobdemo.protocols import rewarder
from wobdemo.protocols.rewarder import Message
from wobdemo.protocols.rfb.wire import ProtocolError, WrongPassword
from wobdemo.protocols.sockets import quiet_logger
from wobdemo.runtimes.remote.address import Address


class RewarderClient:
    """Connects to a rewarder. Any call may raise OSError, EOFError or ProtocolError."""

    def __init__(self, address: Address, password: str) -> None:
        self._arrivals: queue.Queue[tuple[float, Message | None]] = queue.Queue()
        self._stack = contextlib.ExitStack()
        headers = {"authorization": rewarder.authorization(password), "openai-observer": "false"}
        try:
            self._socket = self._stack.enter_context(
                connect(
                    f"ws://{address.url_host}:{address.rewarder_port}/",
                    additional_headers=headers,
                    proxy=None,
                    compression=None,
                    max_size=rewarder.MAX_MESSAGE_BYTES,
                    close_timeout=1,
                    logger=quiet_logger,
                )
            )
        except WebSocketException as error:
            if isinstance(error, InvalidStatus) and error.response.status_code == 401:
                raise WrongPassword from None
            raise ProtocolError(f"its rewarder's port is not a WebSocket ({error})") from None
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, method: str, body: dict[str, Any], **headers: Any) -> int:
        """Sends a message, and returns its id."""
        number, data = rewarder.encode(method, body, **headers)
        try:
            self._socket.send(data)
        except ConnectionClosed:
            raise EOFError from None
        return number

    def receive(self, seconds: float) -> tuple[float, Message] | None:
        """The next message's monotonic time of arrival and the message, or None if none comes."""
        try:
            at, message = self._arrivals.get(seconds > 0, max(seconds, 0))
        except queue.Empty:
            return None
        if message is None:
            self._arrivals.put((at, None))
            raise EOFError
        return at, message

    def close(self) -> None:
        self._stack.close()

    def _listen(self) -> None:
        with contextlib.suppress(ConnectionClosed):
            for data in self._socket:
                message = Message.parse(data)
                if message:
                    self._arrivals.put((time.monotonic(), message))
        self._arrivals.put((time.monotonic(), None))
