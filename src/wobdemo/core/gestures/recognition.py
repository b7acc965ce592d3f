"""Finds the gestures in an episode's input."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence

from wobdemo.core.dom import Dom
from wobdemo.core.episode import Episode, EpisodeReader
from wobdemo.core.events import Event
from wobdemo.core.gestures.gesture import Gesture
from wobdemo.core.gestures.pointing import take_press, take_scroll
from wobdemo.core.gestures.strokes import strokes_in
from wobdemo.core.gestures.typing import take_keys

_TAKERS = {"button": take_press, "wheel": take_scroll, "key": take_keys}


def find_gestures(episode: Episode, reader: EpisodeReader) -> list[Gesture]:
    """All of an episode's gestures in order, without their frames."""
    found = recognise(reader.events(), [dom for _, dom in reader.doms()])
    return sorted(found + reader.gestures_without_events(), key=lambda gesture: gesture.time)


def recognise(timeline: Sequence[tuple[float, Event]], doms: Sequence[Dom]) -> list[Gesture]:
    queue, gestures = deque(strokes_in(timeline, doms)), []
    while queue:
        gestures += _TAKERS[queue[0].kind](queue)
    return gestures
