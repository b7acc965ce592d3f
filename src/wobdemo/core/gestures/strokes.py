"""Splits input into physical strokes: a press of a button until its release, a notch, or a key."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from wobdemo.core import events, keys
from wobdemo.core.dom import Dom, Node
from wobdemo.core.events import Event, KeyEvent, is_press
from wobdemo.core.gestures.gesture import BUTTON_BITS, Point

_MODIFIER_NAMES = {keys.CONTROL: "ctrl", keys.META: "ctrl", keys.ALT: "alt", keys.SHIFT: "shift"}


@dataclass
class Stroke:
    kind: Literal["button", "wheel", "key"]
    time_ms: float
    modifiers: tuple[str, ...]
    before: Node | None
    after: Node | None
    """The DOM before the next stroke, or at the end."""
    name: str = ""
    """The button's, or the key's with its modifiers. Empty for a key that the format lost."""
    path: list[Point] = field(default_factory=list)
    direction: Point = (0, 0)

    @property
    def target(self) -> Node | None:
        """The element under the pointer, or for a key the one in focus."""
        marks = ("focused", "recordingTarget") if self.kind == "key" else ("recordingTarget",)
        nodes = list(self.before.walk()) if self.before else []
        return next((node for mark in marks for node in nodes if node.fields.get(mark)), None)


def strokes_in(timeline: Sequence[tuple[float, Event]], doms: Sequence[Dom]) -> list[Stroke]:
    """`doms` are those at the start, before each press or key, and at the end."""
    strokes: list[Stroke] = []
    modifiers: dict[int, str] = {}
    pressing: dict[int, Stroke] = {}
    held = presses = 0

    def dom(number: int) -> Node | None:
        return Node(doms[number]) if number < len(doms) and doms[number] else None

    def add(kind: Literal["button", "wheel", "key"], time_ms: float) -> Stroke:
        names = tuple(name for name in ("ctrl", "alt", "shift") if name in modifiers.values())
        strokes.append(Stroke(kind, time_ms, names, dom(presses), dom(presses + 1)))
        return strokes[-1]

    for time_ms, event in timeline:
        presses += is_press(event, held)
        if isinstance(event, KeyEvent):
            if modifier := _MODIFIER_NAMES.get(keys.canonical(event.key)):
                modifiers[event.key] = modifier if event.down else ""
            elif event.down and (name := _key_name(event.key)) is not None:
                stroke = add("key", time_ms)
                stroke.name = _chord(name, stroke.modifiers)
            continue
        point, pressed, held = (event.x, event.y), event.buttonmask & ~held, event.buttonmask
        for stroke in pressing.values():
            stroke.path += [point] if point != stroke.path[-1] else []
        pressing = {bit: stroke for bit, stroke in pressing.items() if bit & held}
        for name, bit in BUTTON_BITS.items():
            if pressed & bit:
                stroke = pressing[bit] = add("button", time_ms)
                stroke.name, stroke.path = name, [point]
        for bit, direction in events.WHEEL_DIRECTIONS.items():
            if pressed & bit:
                stroke = add("wheel", time_ms)
                stroke.path, stroke.direction = [point], direction
    return strokes


def _key_name(keysym: int) -> str | None:
    if keysym == keys.UNKNOWN:
        return ""
    name = keys.name_of(keysym)
    return None if name in ("CapsLock", "NumLock", "ScrollLock") else name


def _chord(name: str, modifiers: tuple[str, ...]) -> str:
    if len(name) == 1:
        # Shift, AltGr and a Mac's Option only choose which character it is.
        plain = name.isascii() and name.isalnum()
        if not (modifiers[:1] == ("ctrl",) and "alt" not in modifiers) and not (
            plain and "alt" in modifiers
        ):
            return name
        name = name.lower()
    return name and "-".join([*modifiers, name])
