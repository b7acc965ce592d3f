"""What the player needs of one episode."""

from __future__ import annotations

import base64
from typing import Any

from wobdemo.core import png
from wobdemo.core.episode import Episode, step_times
from wobdemo.core.events import PointerEvent
from wobdemo.core.gestures.gesture import Gesture, action_of, target_of
from wobdemo.core.steps import to_ms

FRAMES_A_REQUEST = 120
_FPS = 12


def details(episode: Episode) -> dict[str, Any]:
    gestures = episode.gestures(frames=False)
    events = [(to_ms(time), event) for time, event in episode.events()]
    return {
        "times": _times(episode, gestures),
        "frames_a_request": FRAMES_A_REQUEST,
        "pointer": [(t, e.x, e.y, e.buttonmask) for t, e in events if isinstance(e, PointerEvent)],
        "gestures": [
            {**action_of(gesture), "time": _time_ms(gesture), "target": target_of(gesture)}
            for gesture in gestures
        ],
    }


def frames(episode: Episode, first: int) -> list[str | None]:
    """Data URLs from the frame numbered `first` on. None repeats the one before."""
    times = _times(episode, episode.gestures(frames=False))[first : first + FRAMES_A_REQUEST]
    listed: list[str | None] = []
    last = None
    for data in png.encode_each(episode.frames_at(time / 1000 for time in times)):
        listed.append(
            None if data is last else f"data:image/png;base64,{base64.b64encode(data).decode()}"
        )
        last = data
    return listed


def thumbnail(episode: Episode) -> bytes:
    return next(png.encode_each(episode.frames_at([0])), b"")


def _times(episode: Episode, gestures: list[Gesture]) -> list[float]:
    """Each gesture's own moment is among them, so the player shows just the frame an export has."""
    grid = map(to_ms, step_times(episode, _FPS))
    return sorted({*grid, *map(_time_ms, gestures), round(episode.duration * 1000, 2)})


def _time_ms(gesture: Gesture) -> float:
    return round(gesture.time * 1000, 2)
