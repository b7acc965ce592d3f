"""Reads client.fbs: the input, and the pixel formats in which server.fbs is to be read."""

from __future__ import annotations

import bisect
import functools
import itertools
import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from wobdemo.core.events import BUTTONS, Event, PointerEvent
from wobdemo.core.screen import Box
from wobdemo.protocols.rfb.client_messages import (
    POINTER,
    POINTER_TYPE,
    parse_key,
    read_client_message,
)
from wobdemo.protocols.rfb.pixels import PixelFormat
from wobdemo.protocols.rfb.wire import ProtocolError
from wobdemo.storage.fbs import blocks as fbs
from wobdemo.storage.fbs.index import FbsIndex
from wobdemo.storage.fbs.stream import read_run

_SEGMENT_BYTES = 1 << 18
# Nearly all messages are update requests, pointer events and keys. These pass over them in C.
_COMMON = re.compile(rb"(?:\x03.{9}|\x05.{5}|\x04.{7})*", re.DOTALL)
_NEXT_INPUT = re.compile(rb"(?:\x03.{9})*(\x05.{5}|\x04.{7})?", re.DOTALL)


class BadMessage(NamedTuple):
    """A message that cannot be parsed. Nothing after it can be read."""

    offset: int
    time_ms: float
    cause: str


class _Segment:
    """The whole messages in a stretch of the file. Times are on the file's own clock."""

    def __init__(self, client: FbsIndex, start: fbs.Position) -> None:
        self.pixel_formats: list[tuple[int, PixelFormat, bool]] = []
        """Each with whether anything but settings came before it in this segment."""
        self.bad_message: BadMessage | None = None
        self._stretches: list[tuple[int, int]] = []
        size, end = _SEGMENT_BYTES, start.into
        with client.source.open_unbounded() as file:
            while True:
                self._run = read_run(file, client, start.block, size)
                end = self._scan(start.into)
                if end > start.into or self.bad_message or start.block + size >= client.end:
                    break
                size *= 4  # One message, a pasted clipboard, is longer than a segment.
        self.following = (
            self._run.position_of(end) if end > start.into and not self.bad_message else None
        )
        self.last_ms = self._run.times_at([end])[0] if end > start.into else -math.inf

    def _scan(self, offset: int) -> int:
        """Passes over the messages from `offset` on. Returns where the last whole one ends."""
        run = self._run
        while True:
            common = _COMMON.match(run.data, offset)
            if common and common.end() > offset:
                self._stretches.append(common.span())
                offset = common.end()
            cursor = _Cursor(run.data, offset)
            try:
                message = read_client_message(cursor.read)
            except EOFError:
                return offset
            except ProtocolError as error:
                self.bad_message = BadMessage(
                    run.position_of(offset).block, run.times_at([offset + 1])[0], str(error)
                )
                return offset
            offset = cursor.offset
            if isinstance(message, PixelFormat):
                self.pixel_formats.append(
                    (run.times_at([offset])[0], message, bool(self._stretches))
                )

    @functools.cached_property
    def inputs(self) -> tuple[list[int], list[bytes]]:
        """The times of the pointer and key messages, and the messages."""
        run = self._run
        found = [
            match
            for stretch in self._stretches
            for match in _NEXT_INPUT.finditer(run.data, *stretch)
            if match.lastindex
        ]
        times = run.times_at([match.end() for match in found])
        return list(itertools.accumulate(times, max)), [match[1] for match in found]


class _Cursor:
    """Reads bytes in memory as `wire.Read` does."""

    def __init__(self, data: bytes, offset: int) -> None:
        self._data, self.offset = data, offset

    def read(self, count: int) -> bytes:
        self.offset += count
        if self.offset > len(self._data):
            raise EOFError
        return self._data[self.offset - count : self.offset]


class InputIndex:
    """Finds a client's messages by time. Times are on the clock of server.fbs."""

    def __init__(self, client: FbsIndex, first_message: fbs.Position, lead_ms: float) -> None:
        self._lead_ms = lead_ms
        self._segment = functools.lru_cache(maxsize=2)(functools.partial(_Segment, client))
        self._segments: list[tuple[float, fbs.Position]] = []
        self.pixel_formats: list[tuple[float, PixelFormat]] = []
        self.bad_message: BadMessage | None = None
        start: fbs.Position | None = first_message
        while start:
            segment = self._segment(start)
            for time_ms, pixel_format, later in segment.pixel_formats:
                # No update precedes the first request, whatever the two clocks say.
                since = time_ms + lead_ms if later or self._segments else -math.inf
                self.pixel_formats.append((since, pixel_format))
            if segment.bad_message:
                self.bad_message = segment.bad_message._replace(
                    time_ms=segment.bad_message.time_ms + lead_ms
                )
            if segment.last_ms >= 0:
                self._segments.append((segment.last_ms + lead_ms, start))
            start = segment.following

    def between(self, start_ms: float, end_ms: float) -> Iterator[tuple[float, bytes]]:
        """The pointer and key messages from one time to another, both included."""
        lead_ms = self._lead_ms
        first = bisect.bisect_left(self._segments, start_ms, key=lambda segment: segment[0])
        for last_ms, start in itertools.islice(self._segments, first, None):
            times, messages = self._segment(start).inputs
            for n in range(
                bisect.bisect_left(times, start_ms - lead_ms),
                bisect.bisect_right(times, end_ms - lead_ms),
            ):
                yield times[n] + lead_ms, messages[n]
            if last_ms > end_ms:
                return


def events_in(area: Box, inputs: Iterator[tuple[float, bytes]]) -> Iterator[tuple[float, Event]]:
    """Events in the area's own coordinates, which always index its frame.

    A pointer outside is held at the edge. A button that is pressed outside did not press
    the edge, so it is left out until it is released.
    """
    left, top, width, height = area
    held = pressed_outside = 0
    for time_ms, message in inputs:
        if message[0] != POINTER_TYPE:
            key = parse_key(message[1:])
            if key:
                yield time_ms, key
            continue
        buttonmask, x, y = POINTER.unpack_from(message, 1)
        if not (0 <= x - left < width and 0 <= y - top < height):
            pressed_outside |= buttonmask & ~(held & BUTTONS)
            x, y = area.clamp(x, y)
        held = buttonmask
        pressed_outside &= held
        yield time_ms, PointerEvent(x - left, y - top, held & ~pressed_outside)
