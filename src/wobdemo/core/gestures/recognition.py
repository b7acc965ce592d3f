"""Finds the gestures in an episode's input."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence

from wobdemo.core.dom import Node
from wobdemo.core.episode import Episode, EpisodeReader
from wobdemo.core.events import Event, PointerEvent
from wobdemo.core.gestures import hovering
from wobdemo.core.gestures.gesture import Gesture
from wobdemo.core.gestures.pointing import pop_press, pop_scroll
from wobdemo.core.gestures.strokes import Move, Stroke, split_input
from wobdemo.core.gestures.typing import pop_keys
from wobdemo.core.steps import to_ms

_POP_BY_KIND = {"button": pop_press, "wheel": pop_scroll, "key": pop_keys}


def find_gestures(episode: Episode, reader: EpisodeReader) -> list[Gesture]:
    """All of an episode's gestures in order, without their frames."""
    timeline, doms = reader.events(), [dom for _, dom in reader.doms()]
    strokes, moves = split_input(timeline, doms)
    hovers = []
    if not reader.frames_only_at_input:  # Such a format has no pointer moves either.
        first_page = Node(doms[0]) if doms and doms[0] else None
        hovers = _find_hovers(episode, timeline, strokes, moves, first_page)
    # Within one millisecond a hover comes first, unless its move followed a stroke.
    after_strokes = {
        move.time_ms / 1000
        for stroke, following in zip(strokes, moves[1:], strict=True)
        for move in following[:1]
        if move.time_ms == stroke.time_ms
    }
    found = [
        *(hover for hover in hovers if hover.time not in after_strokes),
        *recognise(strokes),
        *reader.gestures_without_events(),
        *(hover for hover in hovers if hover.time in after_strokes),
    ]
    return sorted(found, key=lambda gesture: gesture.time)


def recognise(strokes: Sequence[Stroke]) -> list[Gesture]:
    """Groups strokes into gestures."""
    queue, gestures = deque(strokes), []
    while queue:
        gestures += _POP_BY_KIND[queue[0].kind](queue)
    return gestures


def _find_hovers(
    episode: Episode,
    timeline: Sequence[tuple[float, Event]],
    strokes: list[Stroke],
    moves: list[list[Move]],
    first_page: Node | None,
) -> list[Gesture]:
    end_ms = to_ms(episode.duration)
    ends = [stroke.time_ms for stroke in strokes] + [end_ms]
    stays = [hovering.stays_of(some, end) for some, end in zip(moves, ends, strict=True)]
    all_stays = [stay for some in stays for stay in some]
    hovers = hovering.task_hovers(episode.task, all_stays, first_page)
    if hovers is not None:
        return hovers

    hovers = []
    for previous, stroke, between in zip([None, *strokes], strokes, stays, strict=False):
        hovers += hovering.revealing_hovers(stroke, previous, between, first_page)
    # Only an episode with a DOM is known to hold all of its input, at exact times.
    if stays[-1] and first_page and episode.complete and episode.outcome in ("success", "partial"):
        last_ms, last_event = timeline[-1]
        if not strokes:
            hovers += hovering.rewarded_hovers(stays[-1], first_page)
        elif stays[-1][-1].start_ms == last_ms == end_ms and isinstance(last_event, PointerEvent):
            hovers += hovering.last_hover(stays[-1])
    return hovers
