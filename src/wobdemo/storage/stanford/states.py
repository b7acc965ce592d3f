"""A demonstration's states: a time, a browser event, and the page at that event."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from wobdemo.core import json_values
from wobdemo.core.dom import Dom, Node
from wobdemo.core.errors import WobdemoError, cause_of
from wobdemo.storage.source_file import SourceFile
from wobdemo.storage.stanford.content import content_of

MAX_DURATION_MS = 24 * 3600_000


@dataclass(frozen=True)
class State:
    time_ms: float
    action: dict[str, Any]
    dom: Dom
    screenshot: str | None
    """A .npz file in base64. Only a variant of the recorder writes it."""

    @functools.cached_property
    def kind(self) -> str:
        """The event's type, such as "mousedown". Empty for the first state."""
        return json_values.string(self.action.get("type")) or ""

    @property
    def is_after_event(self) -> bool:
        """Whether the page had already handled the event."""
        return self.action.get("timing") == 3

    @property
    def target(self) -> Node | None:
        return Node(self.dom).marked("recordingTarget")

    @property
    def point(self) -> tuple[int, int]:
        """On flight pages, which scroll as a whole, cx and cy are the point in the window."""
        return self.number("cx", "x"), self.number("cy", "y")

    def number(self, *names: str) -> int:
        """The first of these fields that the action has, or 0."""
        values = (json_values.number(self.action.get(name)) for name in names)
        return round(next((value for value in values if value is not None), 0))


@functools.lru_cache(maxsize=2)
def read_states(file: SourceFile) -> list[State]:
    """The file's states in their stored order, or WobdemoError."""
    try:
        stored = json_values.parse_object(content_of(file))["states"]
        times = rising_times([float(state["time"]) for state in stored])
        return [
            State(
                time_ms,
                json_values.mapping(state.get("action")),
                json_values.mapping(state.get("dom")),
                json_values.string(state.get("screenshot")),
            )
            for time_ms, state in zip(times, stored, strict=True)
        ]
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise WobdemoError(
            f"{file.name}: cannot be read: {cause_of(error)}. If it has changed, load it again."
        ) from None


def rising_times(stored: Sequence[float]) -> list[float]:
    """The states' times, with each jump of the recording computer's clock into the past taken out.

    Raises:
        ValueError: If they span over a day.
    """
    times: list[float] = []
    last = shift = 0.0
    for time_ms in stored:
        if time_ms + shift < last:
            shift = last - time_ms + (1 if times else 0)
        last = time_ms + shift
        times.append(last)
    if not all(map(math.isfinite, times)) or last > MAX_DURATION_MS:
        raise ValueError("a state's time is not a number, or is over a day")
    return times
