"""Gestures of the keyboard. Where a DOM is known, the field's value is the truth."""

from __future__ import annotations

import itertools
from collections import deque

from wobdemo.core.dom import Node
from wobdemo.core.gestures.gesture import Gesture, Kind, element_of
from wobdemo.core.gestures.strokes import Stroke

_EDITS = {
    "",
    "Backspace",
    "Delete",
    "ctrl-v",
    "ctrl-z",
    "ctrl-Backspace",
    "ctrl-Delete",
    "shift-Insert",
}
_CARET_MOVES = {"ctrl-a"} | {
    f"{held}{key}"
    for held in ("", "shift-", "ctrl-", "ctrl-shift-")
    for key in ("ArrowLeft", "ArrowRight", "Home", "End")
}
# Their value is not spelled as it is typed.
_FORMATTED = ("input_date", "input_time", "input_datetime-local", "input_month", "input_week")
_TAKE_NO_TEXT = ("a", "button", "input_checkbox", "input_radio", "input_submit", "option", "select")


def take_keys(queue: deque[Stroke]) -> list[Gesture]:
    field = queue[0].target
    if field and field.tag in _TAKE_NO_TEXT:
        return _take_singly(queue, 1)
    if (
        field
        and isinstance(field.value, str)
        and (gestures := _take_editing(queue, field)) is not None
    ):
        return gestures
    return _take_characters(queue)


def _take_editing(queue: deque[Stroke], field: Node) -> list[Gesture] | None:
    def edits(stroke: Stroke) -> bool:
        line_break = stroke.name == "Enter" and field.tag == "textarea"
        return len(stroke.name) == 1 or stroke.name in _EDITS or line_break

    def belongs(stroke: Stroke) -> bool:
        in_field = stroke.kind == "key" and (focus := stroke.target) and focus.is_twin_of(field)
        return bool(in_field) and (edits(stroke) or stroke.name in _CARET_MOVES)

    run = list(itertools.takewhile(belongs, queue))
    while run and not edits(run[-1]):  # What follows the last edit prepares something else.
        run.pop()
    after = field.twin_in(run[-1].after) if run else None
    if after is None or not isinstance(after.value, str):
        return None
    if field.tag in _FORMATTED:
        keys = tuple(stroke.name for stroke in run if stroke.name)
    elif after.value == field.value:  # The page took the keys for itself, or they cancelled out.
        return _take_singly(queue, len(run))
    else:
        clearing = ("ctrl-a",) if field.value else ()
        keys = (*clearing, *(after.value or ["Backspace"]))
    for _ in run:
        queue.popleft()
    return [_gesture(run[0], "type", after.value, keys)]


def _take_characters(queue: deque[Stroke]) -> list[Gesture]:
    """Without a value to read, the keys themselves spell the text."""
    first, typed = queue[0], []
    while queue and queue[0].kind == "key":
        name = queue[0].name
        if len(name) == 1:
            typed.append(name)
        elif name == "Backspace" and typed:
            typed.pop()
        else:
            break
        queue.popleft()
    if queue and queue[0] is first:
        return _take_singly(queue, 1)
    return [_gesture(first, "type", "".join(typed), tuple(typed))] if typed else []


def _take_singly(queue: deque[Stroke], count: int) -> list[Gesture]:
    strokes = [queue.popleft() for _ in range(count)]
    names = [(stroke, "Space" if stroke.name == " " else stroke.name) for stroke in strokes]
    return [_gesture(stroke, "key", name, (name,)) for stroke, name in names if name]


def _gesture(first: Stroke, kind: Kind, text: str, keys: tuple[str, ...]) -> Gesture:
    target, dom = element_of(first.target), first.before.fields if first.before else None
    return Gesture(
        kind=kind, time=first.time_ms / 1000, text=text, keys=keys, target=target, dom=dom
    )
