"""Finds the gestures in an episode's input."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence

from wobdemo.dom import Dom
from wobdemo.events import Event
from wobdemo.gestures.gesture import Gesture
from wobdemo.gestures.pointing import take_press, take_scroll
from wobdemo.gestures.strokes import strokes_in
from wobdemo.gestures.typing import take_keys

_TAKERS = {"button": take_press, "wheel": take_scroll, "key": take_keys}


def recognise(timeline: Sequence[tuple[float, Event]], doms: Sequence[Dom]) -> list[Gesture]:
    queue, gestures = deque(strokes_in(timeline, doms)), []
    while queue:
        gestures += _TAKERS[queue[0].kind](queue)
    return gestures
