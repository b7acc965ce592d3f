"""Reads client.fbs: the input, and the pixel formats in which server.fbs is to be read."""

from __future__ import annotations

import bisect
from collections.abc import Iterator
from dataclasses import dataclass

from wobdemo.events import BUTTONS, Event, KeyEvent, PointerEvent
from wobdemo.formats.universe import fbs
from wobdemo.rfb.client_messages import ClientMessage, UpdateRequest, read_client_message
from wobdemo.rfb.pixels import PixelFormat
from wobdemo.rfb.wire import ProtocolError
from wobdemo.screen import Box

_MESSAGES_BETWEEN_WAYPOINTS = 128


@dataclass(frozen=True)
class Damage:
    offset: int
    time_ms: float
    cause: str


class InputIndex:
    """Made by one walk over the file. Times are on the clock of server.fbs."""

    def __init__(self, client: fbs.Survey, first_message: fbs.Position, lead_ms: float) -> None:
        self._client, self._lead_ms = client, lead_ms
        self._waypoints = [(float("-inf"), first_message)]
        self.pixel_formats: list[tuple[float, PixelFormat]] = []
        self.damage: Damage | None = None
        requested = False
        for count, (stream, time_ms, message) in enumerate(self._messages(first_message), 1):
            if isinstance(message, UpdateRequest):
                requested = True
            elif isinstance(message, PixelFormat):
                # No update precedes the first request, whatever the two clocks say.
                self.pixel_formats.append((time_ms if requested else float("-inf"), message))
            if count % _MESSAGES_BETWEEN_WAYPOINTS == 0:
                self._waypoints.append((max(time_ms, self._waypoints[-1][0]), stream.position))

    def between(self, start_ms: float, end_ms: float) -> Iterator[tuple[float, Event]]:
        waypoint = bisect.bisect_left(self._waypoints, start_ms, key=lambda point: point[0]) - 1
        for _, time_ms, message in self._messages(self._waypoints[waypoint][1]):
            if time_ms > end_ms:
                return
            if time_ms >= start_ms and isinstance(message, PointerEvent | KeyEvent):
                yield time_ms, message

    def _messages(
        self, position: fbs.Position
    ) -> Iterator[tuple[fbs.Stream, float, ClientMessage | None]]:
        with self._client.blob.open() as file:
            stream = fbs.Stream(file, self._client, position)
            try:
                while True:
                    message = read_client_message(stream.read)
                    yield stream, stream.time_ms + self._lead_ms, message
            except EOFError:
                return
            except ProtocolError as error:
                time_ms = stream.time_ms + self._lead_ms
                self.damage = Damage(stream.position.block, time_ms, str(error))


def within(area: Box, events: Iterator[tuple[float, Event]]) -> Iterator[tuple[float, Event]]:
    """Events in the area's own coordinates, which always index its frame.

    A pointer outside is held at the edge. What is pressed out there is no press on the edge, so
    it is left out until it is released.
    """
    held = pressed_outside = 0
    for time_ms, event in events:
        if isinstance(event, PointerEvent):
            if not area.holds(event.x, event.y):
                pressed_outside |= event.buttonmask & ~(held & BUTTONS)
            held = event.buttonmask
            pressed_outside &= held
            x, y = area.clamp(event.x, event.y)
            event = PointerEvent(x - area.x, y - area.y, held & ~pressed_outside)
        yield time_ms, event
