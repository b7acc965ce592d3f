"""An episode's rows."""

from __future__ import annotations

import bisect
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, Literal

from wobdemo.core import png
from wobdemo.core.episode import Episode, split_into_steps
from wobdemo.core.events import Event, PointerEvent
from wobdemo.core.gestures.gesture import action_of, target_of

Row = dict[str, Any]
Level = Literal["gestures", "frames"]
_COPIED = (
    "task",
    "instruction",
    "reward",
    "raw_reward",
    "outcome",
    "complete",
    "seed",
    "demonstrator",
    "source",
    "drawn",
    "index",
)


@dataclass(frozen=True)
class Shape:
    level: Level = "gestures"
    fps: float = 12
    closing_row: bool = False
    """One more row an episode, with its last frame and no action."""


def rows_of(episode: Episode, number: int, shape: Shape) -> list[Row]:
    steps = list(
        _gesture_steps(episode) if shape.level == "gestures" else _frame_steps(episode, shape.fps)
    )
    if steps and shape.closing_row:
        steps.append((episode.duration, None, None))
    images = png.encode_each(episode.frames_at(time for time, _, _ in steps))
    shared = {name: getattr(episode, name) for name in _COPIED}
    # Not the whole path, which is nobody else's business once the dataset is published.
    recording = os.path.basename(episode.path).encode(errors="replace").decode()
    return [
        {
            **shared,
            "episode": number,
            "recording": recording,
            "step": step,
            "time": time,
            "image": {"bytes": image, "path": None},
            "action": action,
            "target": target,
        }
        for step, (image, (time, action, target)) in enumerate(zip(images, steps, strict=False))
    ]


_Step = tuple[float, Any, Row | None]


def _gesture_steps(episode: Episode) -> Iterator[_Step]:
    for gesture in episode.gestures(frames=False):
        yield gesture.time, action_of(gesture), target_of(gesture)


def _frame_steps(episode: Episode, fps: float) -> Iterator[_Step]:
    """The same steps as `Episode.steps`. The target is that of a gesture that begins in one."""
    steps = split_into_steps(episode, fps)
    times = [step.time for step in steps]
    targets = {
        bisect.bisect_right(times, gesture.time) - 1: target_of(gesture)
        for gesture in reversed(episode.gestures(frames=False))
    }
    for number, step in enumerate(steps):
        yield step.frame_time, [_event_row(event) for event in step.events], targets.get(number)


def _event_row(event: Event) -> Row:
    return {"type": "pointer" if isinstance(event, PointerEvent) else "key", **asdict(event)}
