"""One step of a demonstration."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, fields
from typing import TYPE_CHECKING, Any, Literal

from wobdemo.core import events
from wobdemo.core.dom import Dom, Node
from wobdemo.core.events import Event, KeyEvent, PointerEvent

if TYPE_CHECKING:
    from wobdemo.core.screen import Frame

# Datasets store a kind by its index, so a new one goes last.
Kind = Literal["click", "double_click", "drag", "scroll", "type", "key", "select", "hover"]
Point = tuple[int, int]
BUTTON_BITS = {"left": events.LEFT, "middle": events.MIDDLE, "right": events.RIGHT}
_MAX_TEXT = 200


@dataclass(frozen=True)
class Element:
    tag: str
    """In lower case, and with an input's type: "button", "input_text"."""
    text: str
    box: tuple[float, float, float, float]
    """Left, top, width and height."""
    id: str = ""
    ref: int | None = None
    """Its `ref` in the gesture's `dom`, or None if it has none."""
    classes: tuple[str, ...] = ()


def element_of(node: Node | None) -> Element | None:
    if node is None:
        return None
    box = node.left, node.top, node.width, node.height
    return Element(
        node.tag, node.all_text[:_MAX_TEXT], box, node.id, node.ref, tuple(node.classes)
    )


@dataclass(frozen=True, kw_only=True)
class Gesture:
    kind: Kind
    time: float = 0
    """When it began, in seconds from the episode's start."""
    x: int | None = None
    y: int | None = None
    """Where the pointer pressed or scrolled; None for keys."""
    button: str = "left"
    count: int = 1
    """2 for a double click, and 3 for a triple one."""
    modifiers: tuple[str, ...] = ()
    """Held during a pointer gesture: "ctrl", "alt", "shift"."""
    path: tuple[Point, ...] = ()
    """A drag's points from press to release. For a select, the list and then the option."""
    dx: int = 0
    dy: int = 0
    """Pixels scrolled, to the right and down. Both are 0 where the amount is unknown."""
    text: str | None = None
    """What a field held after typing, the option chosen, or a chord such as "ctrl-a"."""
    keys: tuple[str, ...] = ()
    """Keys and chords that bring `text` about."""
    target: Element | None = None
    frame: Frame | None = field(default=None, repr=False, compare=False)
    """The screen from just before."""
    dom: Dom | None = field(default=None, repr=False, compare=False)
    """The page from just before, or None if that was not stored."""

    def events(self) -> list[Event]:
        """The shortest input that makes this gesture."""
        holding: list[Event] = [KeyEvent.by_name(name) for name in self.modifiers]
        letting_go = [KeyEvent.by_name(name, down=False) for name in reversed(self.modifiers)]
        typing = [event for chord in self.keys for event in KeyEvent.build(chord)]
        return [*holding, *self._pointer_events(), *letting_go, *typing]

    def _pointer_events(self) -> list[PointerEvent]:
        if self.x is None or self.y is None:
            return []
        x, y, bit = self.x, self.y, BUTTON_BITS[self.button]
        if self.kind == "hover":
            return [PointerEvent(x, y)]
        if self.kind == "drag":
            path = self.path or ((x, y),)
            return [*(PointerEvent(*point, bit) for point in path), PointerEvent(*path[-1])]
        if self.kind == "select":
            return [PointerEvent(*point, mask) for point in self.path for mask in (bit, 0)]
        masks = [bit] * self.count
        if self.kind == "scroll":
            masks = [
                wheel
                for wheel, (right, down) in events.WHEEL_DIRECTIONS.items()
                for _ in range(
                    round((self.dx * right + self.dy * down) / events.WHEEL_NOTCH_PIXELS)
                )
            ]
        return [PointerEvent(x, y, state) for mask in masks for state in (mask, 0)]


def action_of(gesture: Gesture) -> dict[str, Any]:
    """What was done, as plain values."""
    names = (one.name for one in fields(gesture))
    return {
        name: getattr(gesture, name)
        for name in names
        if name not in ("time", "target", "frame", "dom")
    }


def target_of(gesture: Gesture | None) -> dict[str, Any] | None:
    return asdict(gesture.target) if gesture and gesture.target else None
