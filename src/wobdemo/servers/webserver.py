"""A guarded server for our own pages: loopback only, a token, and checks of Host and Origin."""

from __future__ import annotations

import logging
import secrets
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from websockets import http11
from websockets.datastructures import Headers
from websockets.http11 import Request, Response
from websockets.sync.server import ServerConnection

from wobdemo.protocols import sockets
from wobdemo.servers.websocket import WebSocketServer

Route = Callable[[str, dict[str, str]], tuple[str, bytes] | None]
"""Takes a path and its query. Returns a content type and a body, or None for an unknown path."""

log = logging.getLogger(__name__)

# A browser sends us the cookies of every other program on localhost, all in one header line.
# The library has this setting only for the whole process, and its default is 8 kB.
http11.MAX_LINE_LENGTH = max(http11.MAX_LINE_LENGTH, 1 << 20)

_LOCAL_NAMES = ("127.0.0.1", "localhost", "::1")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"


class LocalServer:
    """Serves the files in `static`, whatever `route` knows, and a WebSocket at /socket."""

    def __init__(
        self,
        static: Path,
        on_socket: Callable[[ServerConnection], None],
        port: int = 0,
        route: Route = lambda path, query: None,
    ) -> None:
        self._token = secrets.token_urlsafe(16)
        self._files = {f"/{file.name}": file for file in static.iterdir() if file.suffix in _TYPES}
        self._route = route
        self._server = WebSocketServer(
            sockets.listen("127.0.0.1", port, "--port"),
            on_socket,
            process_request=self._answer,
            max_size=1 << 16,
        )
        self.url = f"http://127.0.0.1:{self._server.port}/?token={self._token}"
        log.debug("The web server is listening on 127.0.0.1, port %d", self._server.port)

    def close(self) -> None:
        self._server.close()

    def _answer(self, _: ServerConnection, request: Request) -> Response | None:
        """The response to a request, or None to go on with a WebSocket's handshake."""
        path, _separator, query_text = request.path.partition("?")
        query = dict(parse_qsl(query_text))
        refusal = self._refusal(request.headers, query.get("token", ""), path == "/socket")
        if refusal:
            log.debug("A request was refused: %s", refusal.strip())  # Its path may hold the token.
            return _response(HTTPStatus.FORBIDDEN, "text/plain", refusal.encode())
        if path == "/socket":
            return None
        file = self._files.get("/index.html" if path == "/" else path)
        if file:
            body = file.read_bytes().replace(b"{{token}}", self._token.encode())
            return _response(HTTPStatus.OK, _TYPES[file.suffix], body)
        found = self._route(path, query)
        if found:
            return _response(HTTPStatus.OK, *found)
        return _response(HTTPStatus.NOT_FOUND, "text/plain", b"There is no such page.\n")

    def _refusal(self, headers: Headers, token: str, needs_origin: bool) -> str | None:
        """Why the request is refused, or None if it is allowed."""
        hosts, origins = headers.get_all("Host"), headers.get_all("Origin")
        # Any port will do, since an SSH tunnel may change it.
        try:
            local = len(hosts) == 1 and urlsplit(f"//{hosts[0]}").hostname in _LOCAL_NAMES
        except ValueError:
            local = False
        if not local:
            return "This page answers only at 127.0.0.1 or localhost.\n"
        if (origins or needs_origin) and origins != [f"http://{hosts[0]}"]:
            return "Other sites may not use this page.\n"
        if not secrets.compare_digest(token.encode(errors="replace"), self._token.encode()):
            return "The token is missing or old. Open the whole address that wobdemo printed.\n"
        return None


def _response(status: HTTPStatus, content_type: str, body: bytes) -> Response:
    charset = "; charset=utf-8" if content_type.startswith("text/") else ""
    headers = {
        "Content-Type": content_type + charset,
        "Content-Length": str(len(body)),
        "Connection": "close",
        "Cache-Control": "no-store",
        "Content-Security-Policy": _POLICY,
        "Referrer-Policy": "no-referrer",
        "X-Content-Type-Options": "nosniff",
    }
    return Response(status.value, status.phrase, Headers(headers), body)
