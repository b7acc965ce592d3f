"""Reads the daemon's streams with a timeout. docker-py turns its own off for them."""

from __future__ import annotations

import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

STALL_SECONDS = 120


class Stalled(Exception):
    """Nothing has arrived for STALL_SECONDS."""


def with_timeout(open_stream: Callable[[], Iterable[T]]) -> Iterator[T]:
    """Yields a stream's items, and raises its errors.

    Raises:
        Stalled: If the next item does not come in time.
    """
    arrivals: queue.Queue[T | Exception] = queue.Queue(maxsize=4)

    def read() -> None:
        try:
            for item in open_stream():
                arrivals.put(item)
            arrivals.put(StopIteration())
        except Exception as error:
            arrivals.put(error)

    threading.Thread(target=read, daemon=True).start()
    while True:
        try:
            item = arrivals.get(timeout=STALL_SECONDS)
        except queue.Empty:
            raise Stalled(f"nothing has come for {STALL_SECONDS} s") from None
        if isinstance(item, StopIteration):
            return
        if isinstance(item, Exception):
            raise item
        yield item
