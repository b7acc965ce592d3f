"""Decides which of the seats' input reaches the task."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from wobdemo.core import keys
from wobdemo.core.events import BUTTONS, Event, KeyEvent, PointerEvent, is_press
from wobdemo.core.screen import TASK, Frame
from wobdemo.sessions.live.display import Client


@dataclass
class Hands:
    """What the person at one seat is really doing, whether or not the task is told."""

    place: tuple[int, int] | None = None
    buttons: int = 0
    keys: set[int] = field(default_factory=set)

    def follow(self, event: Event) -> bool:
        """True if this is a new press, and no repeat of a held key."""
        if isinstance(event, PointerEvent):
            pressed = is_press(event, self.buttons)
            self.place, self.buttons = (event.x, event.y), event.buttonmask
            return pressed
        pressed = event.down and event.key not in self.keys
        self.keys -= _same_key(event.key)
        self.keys |= {event.key} if event.down else set()
        return pressed


class Controls:
    """For one episode. The first seat to press a key or a button has them; the others watch.

    A press counts only if it was made on the task while the task showed. So what was held at the
    start, or went down in a pause, does nothing until it is pressed again.
    """

    def __init__(self) -> None:
        self.controller: Client | None = None
        self.showing: dict[Client, Frame] = {}
        self._pointer: PointerEvent | None = None
        self._keys: set[int] = set()

    def admit(self, seat: Client, hands: Hands, event: Event) -> Event | None:
        """The event as the task is to get it. Call this before `hands` follow it."""
        if seat not in self.showing or self.controller not in (None, seat):
            return None
        if isinstance(event, KeyEvent):
            return self._admit_key(seat, hands, event)
        held = self._pointer.buttonmask if self._pointer else 0
        inside = TASK.holds(event.x, event.y)
        pressed = event.buttonmask & ~hands.buttons if inside else 0
        admitted = PointerEvent(*TASK.clamp(event.x, event.y), event.buttonmask & (held | pressed))
        was_inside = hands.place is not None and TASK.holds(*hands.place)
        if admitted == self._pointer or not (inside or was_inside or held & BUTTONS):
            return None
        self._pointer = admitted
        self.controller = seat if pressed else self.controller
        return admitted

    def release_all(self) -> list[Event]:
        releases: list[Event] = [KeyEvent(_as_control(key), False) for key in sorted(self._keys)]
        self._keys.clear()
        if self._pointer and self._pointer.buttonmask:
            self._pointer = replace(self._pointer, buttonmask=0)
            releases.append(self._pointer)
        return releases

    def _admit_key(self, seat: Client, hands: Hands, event: KeyEvent) -> KeyEvent | None:
        if not event.down:
            ours = self._keys & _same_key(event.key)
            self._keys -= ours
            return KeyEvent(_as_control(event.key), False) if ours else None
        if event.key in hands.keys and event.key not in self._keys:
            return None
        self._keys.add(event.key)
        self.controller = seat
        return KeyEvent(_as_control(event.key))


def _as_control(keysym: int) -> int:
    """Cmd works as Ctrl, and is stored as Ctrl."""
    return keys.CONTROL if keys.canonical(keysym) == keys.META else keysym


def _same_key(keysym: int) -> set[int]:
    """A letter may go down as a capital and come up small, if Shift was let go first."""
    return {keysym, keysym ^ 0x20} if keysym < 128 and chr(keysym).isalpha() else {keysym}
