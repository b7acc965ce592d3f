"""Reads client.fbs: the input, and the pixel formats in which server.fbs is to be read."""

from __future__ import annotations

import bisect
import functools
import itertools
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from wobdemo.events import BUTTONS, Event, PointerEvent
from wobdemo.formats.universe import fbs
from wobdemo.rfb.client_messages import parse_input, read_client_message
from wobdemo.rfb.pixels import PixelFormat
from wobdemo.rfb.wire import ProtocolError
from wobdemo.screen import Box

_SEGMENT_BYTES = 1 << 18
# Nearly all messages are update requests, pointer events and keys. These pass over them in C.
_COMMON = re.compile(rb"(?:\x03.{9}|\x05.{5}|\x04.{7})*", re.DOTALL)
_NEXT_INPUT = re.compile(rb"(?:\x03.{9})*(\x05.{5}|\x04.{7})?", re.DOTALL)


@dataclass(frozen=True)
class Damage:
    offset: int
    time_ms: float
    cause: str


class _Segment:
    """The whole messages in a stretch of the file. Times are on the file's own clock."""

    def __init__(self, client: fbs.Survey, start: fbs.Position) -> None:
        self.pixel_formats: list[tuple[int, PixelFormat, bool]] = []
        """Each with whether anything but settings came before it in this segment."""
        self.damage: Damage | None = None
        self._stretches: list[tuple[int, int]] = []
        size, end = _SEGMENT_BYTES, start.into
        with client.blob.open() as file:
            while True:
                self._run = fbs.read_run(file, client, start.block, size)
                end = self._scan(start.into)
                if end > start.into or self.damage or start.block + size >= client.end:
                    break
                size *= 4  # One message, a pasted clipboard, is longer than a segment.
        self.following = (
            self._run.position_of(end) if end > start.into and not self.damage else None
        )
        self.last_ms = self._run.time_at(end) if end > start.into else -math.inf

    def _scan(self, offset: int) -> int:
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
                self.damage = Damage(
                    run.position_of(offset).block, run.time_at(offset + 1), str(error)
                )
                return offset
            offset = cursor.offset
            if isinstance(message, PixelFormat):
                self.pixel_formats.append((run.time_at(offset), message, bool(self._stretches)))

    @functools.cached_property
    def events(self) -> tuple[list[int], list[Event]]:
        times, events = [], []
        for stretch in self._stretches:
            for found in _NEXT_INPUT.finditer(self._run.data, *stretch):
                if found[1] and (event := parse_input(found[1])):
                    times.append(self._run.time_at(found.end()))
                    events.append(event)
        return list(itertools.accumulate(times, max)), events


class _Cursor:
    def __init__(self, data: bytes, offset: int) -> None:
        self._data, self.offset = data, offset

    def read(self, count: int) -> bytes:
        self.offset += count
        if self.offset > len(self._data):
            raise EOFError
        return self._data[self.offset - count : self.offset]


class InputIndex:
    """Made by one walk over the file. Times are on the clock of server.fbs."""

    def __init__(self, client: fbs.Survey, first_message: fbs.Position, lead_ms: float) -> None:
        self._lead_ms = lead_ms
        self._segment = functools.lru_cache(maxsize=2)(functools.partial(_Segment, client))
        self._segments: list[tuple[float, fbs.Position]] = []
        self.pixel_formats: list[tuple[float, PixelFormat]] = []
        self.damage: Damage | None = None
        start: fbs.Position | None = first_message
        while start:
            segment = self._segment(start)
            for time_ms, pixel_format, later in segment.pixel_formats:
                # No update precedes the first request, whatever the two clocks say.
                since = time_ms + lead_ms if later or self._segments else -math.inf
                self.pixel_formats.append((since, pixel_format))
            if segment.damage:
                self.damage = replace(segment.damage, time_ms=segment.damage.time_ms + lead_ms)
            if segment.last_ms >= 0:
                self._segments.append((segment.last_ms + lead_ms, start))
            start = segment.following

    def between(self, start_ms: float, end_ms: float) -> Iterator[tuple[float, Event]]:
        lead_ms = self._lead_ms
        first = bisect.bisect_left(self._segments, start_ms, key=lambda segment: segment[0])
        for last_ms, start in itertools.islice(self._segments, first, None):
            times, events = self._segment(start).events
            for n in range(
                bisect.bisect_left(times, start_ms - lead_ms),
                bisect.bisect_right(times, end_ms - lead_ms),
            ):
                yield times[n] + lead_ms, events[n]
            if last_ms > end_ms:
                return


def within(area: Box, events: Iterator[tuple[float, Event]]) -> Iterator[tuple[float, Event]]:
    """Events in the area's own coordinates, which always index its frame.

    A pointer outside is held at the edge. What is pressed out there is no press on the edge, so
    it is left out until it is released.
    """
    held = pressed_outside = 0
    for time_ms, event in events:
        if isinstance(event, PointerEvent):
            x, y = event.x, event.y
            if not area.holds(x, y):
                pressed_outside |= event.buttonmask & ~(held & BUTTONS)
                x, y = area.clamp(x, y)
            held = event.buttonmask
            pressed_outside &= held
            event = PointerEvent(x - area.x, y - area.y, held & ~pressed_outside)
        yield time_ms, event
