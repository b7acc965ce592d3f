"""The rewarder's WebSocket: lets clients in, answers pings, and passes on the rest."""

from __future__ import annotations

import contextlib
import queue
import secrets
import threading
from collections.abc import Callable
from http import HTTPStatus
from typing import Any

from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response
from websockets.sync.server import ServerConnection

from wobdemo.protocols import rewarder, sockets
from wobdemo.protocols.rewarder import Message
from wobdemo.servers.websocket import WebSocketServer

_MAX_UNSENT = 10_000


class RewarderConnection:
    """Has a queue of its own, so that one which stops reading cannot hold up the task."""

    def __init__(self, socket: ServerConnection) -> None:
        self._socket = socket
        self._unsent: queue.Queue[str | None] = queue.Queue()
        headers = socket.request.headers.get_all("openai-observer") if socket.request else []
        self.observer = headers == ["true"]
        threading.Thread(target=self._deliver, daemon=True).start()

    def send(self, method: str, body: dict[str, Any], **headers: Any) -> None:
        if self._unsent.qsize() < _MAX_UNSENT:
            self._unsent.put(rewarder.encode(method, body, **headers)[1])

    def reply(self, to: Message, method: str, body: dict[str, Any], **headers: Any) -> None:
        self.send(method, body, parent_message_id=to.headers.get("message_id", 0), **headers)

    def stop(self) -> None:
        self._unsent.put(None)

    def _deliver(self) -> None:
        with contextlib.suppress(ConnectionClosed):
            while (data := self._unsent.get()) is not None:
                self._socket.send(data)


class RewarderServer:
    def __init__(
        self,
        host: str,
        port: int,
        password: str,
        on_news: Callable[[RewarderConnection, Message | bool], None],
    ) -> None:
        """`on_news` gets True as a client comes, then its messages, then False."""
        self._password, self._on_news = password, on_news
        self._server = WebSocketServer(
            sockets.listen(host, port, "--rewarder-port"),
            self._handle,
            process_request=self._check,
            compression=None,
            ping_interval=None,  # A client may be held in a debugger, or busy training.
        )
        self.port = self._server.port

    def close(self) -> None:
        self._server.close()

    def _check(self, socket: ServerConnection, request: Request) -> Response | None:
        given = "".join(request.headers.get_all("authorization")).encode(errors="replace")
        if "origin" in request.headers:  # Only web pages send one, and none has business here.
            return socket.respond(HTTPStatus.FORBIDDEN, "Web pages may not connect.\n")
        if not secrets.compare_digest(given, rewarder.authorization(self._password).encode()):
            return socket.respond(HTTPStatus.UNAUTHORIZED, "Wrong password.\n")
        return None

    def _handle(self, socket: ServerConnection) -> None:
        client = RewarderConnection(socket)
        self._on_news(client, True)
        try:
            for data in socket:
                if message := Message.parse(data):
                    self._dispatch(client, message)
        finally:
            self._on_news(client, False)
            client.stop()

    def _dispatch(self, client: RewarderConnection, message: Message) -> None:
        if message.method == "v0.control.ping":
            client.reply(message, "v0.reply.control.ping", {})
        else:
            self._on_news(client, message)
