"""Serves the review page. The list grows as the search goes on, so the page opens at once."""

from __future__ import annotations

import contextlib
import json
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from websockets.sync.server import ServerConnection

from wobdemo.core.episode import Episode, describe
from wobdemo.core.errors import WobdemoError, collecting_warnings
from wobdemo.servers.viewer import playing
from wobdemo.servers.webserver import LocalServer

_ROWS_A_MESSAGE = 2000


class Viewer:
    def __init__(self, port: int = 0) -> None:
        self.marked: dict[int, bool] = {}
        self._episodes: list[Episode] = []
        self._changes: list[dict[str, Any]] = []
        self._searching = True
        self._decoding = threading.Lock()  # In turn, each request can go on from the last.
        self._server = LocalServer(
            Path(__file__).with_name("static"), self._talk, port, self._route
        )
        self.url = self._server.url

    def add(self, episodes: Iterable[Episode]) -> None:
        for episode in episodes:
            self._episodes.append(episode)
        self._searching = False

    def close(self) -> None:
        self._server.close()

    def _talk(self, socket: ServerConnection) -> None:
        rows_sent, changes_sent, told_done = 0, len(self._changes), False
        while True:
            searching, known = self._searching, len(self._episodes)
            if rows_sent < known or not (searching or told_done):
                until = min(known, rows_sent + _ROWS_A_MESSAGE)
                told_done = not searching and until == known
                rows = [self._row(number) for number in range(rows_sent, until)]
                socket.send(json.dumps({"rows": rows, "done": told_done}))
                rows_sent = until
            for change in self._changes[changes_sent:]:
                socket.send(json.dumps(change))
                changes_sent += 1
            with contextlib.suppress(TimeoutError, ValueError, LookupError, TypeError):
                wish = json.loads(socket.recv(0 if rows_sent < known else 0.1))
                self._mark(int(wish["number"]), bool(wish["discarded"]))

    def _row(self, number: int) -> dict[str, Any]:
        episode = self._episodes[number]
        discarded = self.marked.get(number, episode.discarded)
        return {
            **describe(episode),
            "number": number,
            "drawn": episode.drawn,
            "discarded": discarded,
        }

    def _mark(self, number: int, discarded: bool) -> None:
        """The page shows a mark only once it is on the disk."""
        try:
            self._episodes[number].mark(discarded=discarded)
        except WobdemoError as error:
            self._changes.append({"error": str(error)})
        else:
            self.marked[number] = discarded
            self._changes.append({"number": number, "discarded": discarded})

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
