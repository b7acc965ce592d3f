"""Serves the review page. The list grows as episodes are read, so the page opens early.

Pictures are fetched by HTTP. All else goes over the page's WebSocket, as JSON:

    to the page     {"fields": [...], "rows": [[...], ...], "done": false}   more episodes
                    {"numbers": [...], "marks": {"discarded": true}}         these were saved
                    {"handled": 200, "error": null}                          a request is finished
    from the page   {"numbers": [...], "marks": {"note": "Too slow."}}       save these

An episode's number is its place in the list.
"""

from __future__ import annotations

import contextlib
import json
import logging
import operator
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from websockets.sync.server import ServerConnection

from wobdemo.core.episode import Episode
from wobdemo.core.errors import WobdemoError, collecting_warnings
from wobdemo.servers.viewer import playing
from wobdemo.servers.webserver import LocalServer

log = logging.getLogger(__name__)

_ROWS_A_MESSAGE = 2000
_FIELDS = (
    "path", "index", "task", "instruction", "seed", "demonstrator", "source", "reward",
    "raw_reward", "outcome", "complete", "duration", "data_mode", "size", "timed_out", "lag",
    "verified", "note", "drawn", "discarded",
)  # fmt: skip
_row_of = operator.attrgetter(*_FIELDS)


class Viewer:
    """The review page's server. Any number of tabs may be open, and each sees the others' marks.

    Attributes:
        url: The page's address, with its token.
        discarded: The numbers of the episodes that were discarded here, and not restored.
    """

    def __init__(self, port: int = 0) -> None:
        self.discarded: set[int] = set()
        self._episodes: list[Episode] = []
        self._saved: list[dict[str, Any]] = []
        self._has_all = False
        self._marking = threading.Lock()
        self._decoding = threading.Lock()  # One at a time, each request can go on from the last.
        static = Path(__file__).with_name("static")
        self._server = LocalServer(static, self._serve_socket, port, self._route)
        self.url = self._server.url

    def add(self, episodes: Iterable[Episode]) -> None:
        """Lists the episodes as they come, and then tells the page that it has them all."""
        for episode in episodes:
            self._episodes.append(episode)
        self._has_all = True

    def close(self) -> None:
        self._server.close()

    def _serve_socket(self, socket: ServerConnection) -> None:
        with self._marking:  # Rows carry all marks that were saved before this.
            saved_sent = len(self._saved)
        rows_sent, done = 0, False
        while True:
            has_all, known = self._has_all, len(self._episodes)
            if rows_sent < known or has_all != done:
                until = min(known, rows_sent + _ROWS_A_MESSAGE)
                rows = list(map(_row_of, self._episodes[rows_sent:until]))
                rows_sent, done = until, has_all and until == known
                socket.send(json.dumps({"fields": _FIELDS, "rows": rows, "done": done}))
            answers = []
            with contextlib.suppress(TimeoutError):
                answers.append(self._handle(socket.recv(0 if rows_sent < known else 0.1)))
            saved = self._saved[saved_sent:]
            saved_sent += len(saved)
            for message in saved + answers:
                socket.send(json.dumps(message))

    def _handle(self, request: str | bytes) -> dict[str, Any]:
        """Saves the marks that a page asks for, and returns the answer to it."""
        try:
            numbers, marks = self._parse(request)
        except ValueError as error:
            return {"handled": 0, "error": f"The page's request cannot be read: {error}."}
        saved, problem = [], None
        with self._marking, collecting_warnings():  # Damage was reported with the listing.
            for number in numbers:
                try:
                    self._mark(number, marks)
                    saved.append(number)
                except WobdemoError as error:
                    log.debug("Episode %d was not marked: %s", number, error)
                    problem = problem or str(error)
            # Pages show a mark only once it is on the disk.
            self._saved.append({"numbers": saved, "marks": marks})
        return {"handled": len(numbers), "error": problem}

    def _parse(self, request: str | bytes) -> tuple[list[int], dict[str, Any]]:
        match json.loads(request):
            case {"numbers": list(numbers), "marks": {"discarded": bool(discarded)}}:
                marks: dict[str, Any] = {"discarded": discarded}
            case {"numbers": list(numbers), "marks": {"note": str(note)}}:
                marks = {"note": note}
            case _:
                raise ValueError("it names no episodes or no mark")
        if not all(type(number) is int and 0 <= number < len(self._episodes) for number in numbers):
            raise ValueError("there is no such episode")
        return numbers, marks

    def _mark(self, number: int, marks: dict[str, Any]) -> None:
        self._episodes[number] = self._episodes[number].mark(**marks)
        if marks.get("discarded"):
            self.discarded.add(number)
        elif "discarded" in marks:
            self.discarded.discard(number)

    def _route(self, path: str, query: dict[str, str]) -> tuple[str, bytes] | None:
        try:
            episode, first = self._episodes[int(query["number"])], int(query.get("first", 0))
        except (ValueError, LookupError):
            return None
        answer: dict[str, Any] = {}
        with self._decoding, collecting_warnings() as problems:
            try:
                if path == "/thumbnail":
                    return "image/png", playing.thumbnail(episode)
                if path == "/episode":
                    answer = playing.details(episode)
                elif path == "/frames":
                    answer = {"frames": playing.frames(episode, first)}
                else:
                    return None
            except WobdemoError as error:
                problems.append(str(error))
        return "application/json", json.dumps({**answer, "problems": problems}).encode()
