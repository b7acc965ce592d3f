"""Gestures of the pointer. Each function takes strokes from the front of the queue."""

from __future__ import annotations

import itertools
from collections import deque
from typing import Any

from wobdemo.core import events
from wobdemo.core.dom import Node
from wobdemo.core.gestures.gesture import Gesture, Point, element_of
from wobdemo.core.gestures.strokes import Stroke

SHAKE_PIXELS = 5
_SLIP_PIXELS = 15
_CLICKED_ONLY = ("button", "a", "input_checkbox", "input_radio", "input_submit", "option")
_SCROLL_PAUSE_MS = 500


def take_press(queue: deque[Stroke]) -> list[Gesture]:
    first = queue.popleft()
    if not _is_click(first):
        return [_gesture(first, kind="drag", path=tuple(first.path))]
    if select := _take_selection(first, queue):
        return [select]
    clicks = [first]
    while queue and _continues(clicks[-1], queue[0]):
        clicks.append(queue.popleft())
    if len(clicks) in (2, 3):
        return [_gesture(first, kind="double_click", count=len(clicks))]
    return [_gesture(click, kind="click") for click in clicks]  # Many in a row work a spinner.


def take_scroll(queue: deque[Stroke]) -> list[Gesture]:
    notches = [first := queue.popleft()]
    while (
        queue
        and queue[0].direction == first.direction
        and queue[0].time_ms - notches[-1].time_ms <= _SCROLL_PAUSE_MS
        and _distance(queue[0].path[0], first.path[0]) <= _SLIP_PIXELS
    ):
        notches.append(queue.popleft())
    dx, dy = (way * len(notches) * events.WHEEL_NOTCH_PIXELS for way in first.direction)
    return [_gesture(first, kind="scroll", dx=dx, dy=dy)]


def _gesture(stroke: Stroke, **details: Any) -> Gesture:
    (x, y), target = stroke.path[0], element_of(stroke.target)
    button, time = stroke.name or "left", stroke.time_ms / 1000
    return Gesture(
        time=time,
        x=x,
        y=y,
        button=button,
        modifiers=stroke.modifiers,
        target=target,
        dom=stroke.before.fields if stroke.before else None,
        **details,
    )


def _distance(one: Point, other: Point) -> int:
    return max(abs(one[0] - other[0]), abs(one[1] - other[1]))


def _is_click(stroke: Stroke) -> bool:
    if stroke.kind != "button":
        return False
    reach, target = max(_distance(stroke.path[0], point) for point in stroke.path), stroke.target
    if target and "ui-slider-handle" in target.classes:  # There, a single pixel is meant.
        return reach == 0
    slipped = target is not None and target.tag in _CLICKED_ONLY and target.holds(*stroke.path[-1])
    return reach <= (_SLIP_PIXELS if slipped else SHAKE_PIXELS)


def _continues(last: Stroke, stroke: Stroke) -> bool:
    return (
        _is_click(stroke)
        and (stroke.name, stroke.modifiers) == (last.name, last.modifiers)
        and stroke.time_ms - last.time_ms <= events.DOUBLE_CLICK_MS
        and _distance(stroke.path[0], last.path[0]) <= events.DOUBLE_CLICK_PIXELS
    )


def _take_selection(first: Stroke, queue: deque[Stroke]) -> Gesture | None:
    """A click that opens a select list, with what is done in it until an option is chosen."""
    select = first.target
    if select is None or select.tag != "select" or select.children or first.name != "left":
        return None
    if select.value is None:  # In Stanford's files the list is native, and the choice is lost.
        return _gesture(first, kind="select", path=(first.path[0],))

    def is_open(page: Node | None) -> bool:
        return bool((twin := select.twin_in(page)) and twin.children)

    inside = list(itertools.takewhile(lambda stroke: is_open(stroke.before), queue))
    if not inside or is_open(inside[-1].after):
        return None
    path: tuple[Point, ...] = (first.path[0],)
    keys: tuple[str, ...] = ()
    if (
        len(inside) == 1
        and (option := inside[0].target)
        and option.tag == "option"
        and _is_click(inside[0])
    ):
        path += (inside[0].path[0],)
    elif all(stroke.kind == "key" for stroke in inside):
        keys = tuple(stroke.name for stroke in inside)
    else:
        return None
    for _ in inside:
        queue.popleft()
    chosen = select.twin_in(inside[-1].after)
    return _gesture(first, kind="select", path=path, keys=keys, text=chosen and chosen.value)
