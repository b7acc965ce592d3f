"""An episode's rows."""

from __future__ import annotations

import bisect
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any, Literal

from wobdemo.episode import Episode, bare_gestures, step_times
from wobdemo.events import Event, PointerEvent
from wobdemo.gestures.gesture import action_of, target_of
from wobdemo.pictures import png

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
        steps.append((episode.duration * 1000, None, None))
    images = png.encode_each(episode._track.frames_at(time_ms for time_ms, _, _ in steps))
    shared = {name: getattr(episode, name) for name in _COPIED}
    # Not the whole path, which is nobody else's business once the dataset is published.
    recording = os.path.basename(episode.path).encode(errors="replace").decode()
    return [
        {
            **shared,
            "episode": number,
            "recording": recording,
            "step": step,
            "time": time_ms / 1000,
            "image": {"bytes": image, "path": None},
            "action": action,
            "target": target,
        }
        for step, (image, (time_ms, action, target)) in enumerate(zip(images, steps, strict=False))
    ]


_Step = tuple[float, Any, Row | None]


def _gesture_steps(episode: Episode) -> Iterator[_Step]:
    for gesture in bare_gestures(episode):
        yield round(gesture.time * 1000, 2), action_of(gesture), target_of(gesture)


def _frame_steps(episode: Episode, fps: float) -> Iterator[_Step]:
    """The same steps as `Episode.steps`. The target is that of a gesture that begins in one."""
    times = list(step_times(episode, fps))
    actions: list[list[Row]] = [[] for _ in times]
    for time_ms, event in episode._track.events():
        actions[bisect.bisect_right(times, time_ms) - 1].append(_event_row(event))
    targets = {
        bisect.bisect_right(times, round(gesture.time * 1000, 2)) - 1: target_of(gesture)
        for gesture in reversed(bare_gestures(episode))
    }
    for step, time_ms in enumerate(times):
        yield time_ms, actions[step], targets.get(step)


def _event_row(event: Event) -> Row:
    return {"type": "pointer" if isinstance(event, PointerEvent) else "key", **asdict(event)}
