"""A Stanford demonstration's input, DOMs and drawn frames, read on demand."""

from __future__ import annotations

import bisect
import functools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from wobdemo.core import json_values
from wobdemo.core.dom import Dom, Node, transformed
from wobdemo.core.episode_info import EpisodeStart
from wobdemo.core.errors import WobdemoError, cause_of
from wobdemo.core.events import Event, PointerEvent, is_press
from wobdemo.core.gestures.gesture import Gesture, element_of
from wobdemo.core.screen import SCREEN, TASK, TASK_ON_SCREEN, Area, Box, Frame, Size
from wobdemo.storage import marks
from wobdemo.storage.source_file import SourceFile
from wobdemo.storage.stanford.actions import (
    State,
    events_in,
    keyless_entries,
    once_each,
    scrolls_in,
)
from wobdemo.storage.stanford.content import content_key, content_of

_FLIGHT = Box(0, 0, 375, 667)


@functools.lru_cache(maxsize=2)
def _states(blob: SourceFile) -> list[State]:
    try:
        stored = json_values.parse_object(content_of(blob))["states"]
        states = [
            State(
                float(s["time"]),
                json_values.mapping(s.get("action")),
                json_values.mapping(s.get("dom")),
            )
            for s in stored
        ]
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise WobdemoError(
            f"{blob.name}: cannot be read: {cause_of(error)}. If it has changed, load it again."
        ) from None
    return sorted(states, key=lambda state: state.time_ms)


@dataclass(frozen=True, slots=True)
class StanfordEpisodeReader:
    blob: SourceFile
    area: Area
    task: str
    instruction: str | None

    frames_only_at_input = True

    @property
    def size(self) -> Size:
        whole = SCREEN if self.area == "screen" else TASK
        return Size(whole.width, whole.height)

    @property
    def start(self) -> EpisodeStart:
        return EpisodeStart(self.instruction)

    @property
    def stored_bytes(self) -> int:
        return self.blob.size

    def events(self) -> list[tuple[float, Event]]:
        return [(state.time_ms, event) for state, event in self._events()]

    def doms(self) -> list[tuple[float, Dom]]:
        states, pressing, held = _states(self.blob), [], 0
        for state, event in self._events():
            pressing += [state] if is_press(event, held) else []
            held = event.buttonmask if isinstance(event, PointerEvent) else held
        chosen = states[:1] + pressing + states[-1:]
        return [(state.time_ms, transformed(state.dom, *self._placement)) for state in chosen]

    def gestures_without_events(self) -> list[Gesture]:
        states, gestures = _states(self.blob), []
        for state, pane, shift in scrolls_in(once_each(states), states):
            placed = Node(transformed(pane.fields, *self._placement))
            x, y = self._place(*pane.centre)
            dy = round(shift * self._placement[0])
            time, target = state.time_ms / 1000, element_of(placed)
            gestures.append(Gesture(kind="scroll", time=time, x=x, y=y, dy=dy, target=target))
        for state, field, value in keyless_entries(once_each(states)):
            time, placed = state.time_ms / 1000, Node(transformed(field.fields, *self._placement))
            gestures.append(Gesture(kind="type", time=time, text=value, target=element_of(placed)))
        return gestures

    def frames_at(self, times: Iterable[float]) -> Iterator[Frame]:
        states = _states(self.blob)
        moments = list(_moments(states))
        shown, frame = None, None
        for time_ms in times:
            dom = states[max(0, bisect.bisect_right(moments, time_ms) - 1)].dom if states else {}
            if frame is None or (dom is not shown and not _same(dom, shown)):
                frame = self._draw(dom)
            shown = dom
            yield frame

    def write_marks(self, changes: dict[str, Any]) -> None:
        marks.mark(0, changes["discarded"], None, lambda: content_key(content_of(self.blob)))

    @property
    def _page(self) -> Box:
        return _FLIGHT if self.task.startswith("flight.") else TASK

    @property
    def _placement(self) -> tuple[float, int, int]:
        """The page's scale and place in the frame. A flight page is shrunk to fit a task's."""
        if self.area == "screen":
            return 1, TASK_ON_SCREEN.x, TASK_ON_SCREEN.y
        return TASK.height / self._page.height, 0, 0

    def _place(self, x: float, y: float) -> tuple[int, int]:
        scale, left, top = self._placement
        x, y = self._page.clamp(int(x), int(y))
        return int(x * scale) + left, int(y * scale) + top

    def _events(self) -> Iterator[tuple[State, Event]]:
        for state, event in events_in(once_each(_states(self.blob))):
            if isinstance(event, PointerEvent):
                # The person's window was wider than the task, and a press out there did nothing.
                mask = event.buttonmask if self._page.holds(event.x, event.y) else 0
                event = PointerEvent(*self._place(event.x, event.y), mask)
            yield state, event

    def _draw(self, dom: Dom) -> Frame:
        import numpy as np
        from PIL import Image

        from wobdemo.storage.stanford.drawing import draw, mark_as_drawn

        (scale, left, top), page = self._placement, self._page
        instruction = (self.instruction or "") if page == TASK else None
        picture = draw(dom, instruction, (page.width, page.height))
        picture = picture.resize((round(page.width * scale), round(page.height * scale)))
        whole = SCREEN if self.area == "screen" else TASK
        image = Image.new("RGB", (whole.width, whole.height))
        image.paste(picture, (left, top))
        mark_as_drawn(image)
        return np.asarray(image)


def _moments(states: list[State]) -> Iterator[float]:
    """From when each state shows. Of one millisecond's, only the first can precede its input."""
    last_ms = None
    for state in states:
        is_effect = state.kind == "scroll" or state.action.get("timing") == 3
        yield state.time_ms + (0.5 if is_effect or state.time_ms == last_ms else 0)
        last_ms = state.time_ms


def _same(dom: Dom, other: Dom | None) -> bool:
    try:
        return dom == other
    except RecursionError:
        return False
