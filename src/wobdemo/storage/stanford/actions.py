"""Turns the browser events in a demonstration's states into VNC's."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from wobdemo.core import json_values, keys
from wobdemo.core.dom import Dom, Node
from wobdemo.core.events import LEFT, Event, KeyEvent, PointerEvent

_BY_KEY_CODE = {
    **{code: ord(signs[0]) for signs, _, code in keys.US_KEYBOARD},
    **{code: keysym for keysym, (_, code) in keys.NAMED.items()},
    **{96 + digit: ord("0") + digit for digit in range(10)},
    **dict.fromkeys([92, 93, 224], keys.META),
}
_SETTLING_MS = 150


@dataclass(frozen=True)
class State:
    time_ms: float
    action: dict[str, Any]
    dom: Dom

    @property
    def kind(self) -> str:
        return json_values.string(self.action.get("type")) or ""

    def number(self, *names: str) -> int:
        values = (json_values.number(self.action.get(name)) for name in names)
        return round(next((value for value in values if value is not None), 0))

    @property
    def place(self) -> tuple[int, int]:
        """On flight pages, which scroll as a whole, cx and cy are the place in the window."""
        return self.number("cx", "x"), self.number("cy", "y")


def once_each(states: list[State]) -> list[State]:
    """Most events stand twice, before and after the page handled them. This keeps the first."""
    kept: list[State] = []
    awaiting_twin: set[str] = set()
    for state in states:
        after = state.action.get("timing") == 3
        if state.kind and not (after and state.kind in awaiting_twin):
            kept.append(state)
        (awaiting_twin.discard if after else awaiting_twin.add)(state.kind)
    return kept


def events_in(actions: list[State]) -> Iterator[tuple[State, Event]]:
    """`click` and `dblclick` are left out: labels and keys fire them with no physical press."""
    pressed_at = None
    held_keys: dict[int, int] = {}
    for number, state in enumerate(actions):
        if state.kind == "mousedown":
            if pressed_at:  # A native list swallowed the release.
                yield state, PointerEvent(*pressed_at)
            pressed_at = state.place
            yield state, PointerEvent(*pressed_at, LEFT)
        elif state.kind == "mouseup" and pressed_at:
            in_popup = (
                (target := target_in(state.dom)) and target.tag == "select" and min(state.place) < 0
            )
            yield state, PointerEvent(*(pressed_at if in_popup else state.place))
            pressed_at = None
        elif state.kind == "keydown":
            following = actions[number + 1] if number + 1 < len(actions) else None
            keysym = held_keys[state.number("keyCode")] = _keysym(state, following)
            yield state, KeyEvent(keysym)
        elif state.kind == "keyup" and (keysym := held_keys.pop(state.number("keyCode"), 0)):
            yield state, KeyEvent(keysym, down=False)


def _keysym(keydown: State, following: State | None) -> int:
    if following and following.kind == "keypress":
        code = following.number("charCode") or following.number("keyCode")
        if 32 <= code <= 0x10FFFF:
            return keys.from_name(chr(code)) or keys.UNKNOWN
    return _BY_KEY_CODE.get(keydown.number("keyCode"), keys.UNKNOWN)


def scrolls_in(actions: list[State], states: list[State]) -> Iterator[tuple[State, Node, int]]:
    """Each scroll that a person made with the wheel, with what scrolled and how far down."""
    dragging, last_input_ms = False, 0.0
    for number, state in enumerate(actions):
        if state.kind != "scroll":
            dragging = state.kind == "mousedown" or (dragging and state.kind != "mouseup")
            last_input_ms = state.time_ms
            continue
        # The page itself scrolls as it starts, and in answer to a click or a key.
        by_the_page = state.time_ms - last_input_ms <= _SETTLING_MS
        if not (dragging or by_the_page or (number and actions[number - 1].kind == "scroll")):
            before = next((s for s in reversed(states) if s.time_ms < state.time_ms), state)
            after = next((s for s in actions[number:] if s.kind != "scroll"), states[-1])
            pane = target_in(state.dom) or Node(state.dom)
            yield state, pane, _shift(pane, Node(before.dom), Node(after.dom))


def keyless_entries(actions: list[State]) -> Iterator[tuple[State, Node, str]]:
    """Each field that was clicked and then changed with no key, as by a tablet's own picker."""
    for state, following in itertools.pairwise(actions):
        if (
            state.kind == "click"
            and following.kind == "mousedown"
            and (field := target_in(state.dom))
        ):
            after = field.twin_in(Node(following.dom))
            if after and isinstance(after.value, str) and after.value not in ("", field.value):
                yield state, field, after.value


def _shift(pane: Node, before: Node, after: Node) -> int:
    """No amount is stored, but the pane's content has moved by it."""
    tops = [
        twin.children[0].top
        for page in (before, after)
        if (twin := pane.twin_in(page)) and twin.children
    ]
    return round(tops[0] - tops[1]) if len(tops) == 2 else 0


def target_in(dom: Dom) -> Node | None:
    return next((node for node in Node(dom).walk() if node.fields.get("recordingTarget")), None)
