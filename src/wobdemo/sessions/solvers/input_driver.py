"""A scripted driver: moves, clicks and types as a person might, and only through input events."""

from __future__ import annotations

import contextlib
import math
import random
from collections.abc import Callable, Iterator

from wobdemo.core import events, keys
from wobdemo.core.dom import Node
from wobdemo.core.events import KeyEvent, PointerEvent
from wobdemo.sessions.stepper import Stepper

Point = tuple[float, float]
_MOVE_MS = 16
_SHIFTED = frozenset('~!@#$%^&*()_+{}|:"<>?')


class EpisodeOver(Exception):
    """The episode has ended or is given up. This stops the solver, wherever it is."""


class InputDriver:
    def __init__(self, stepper: Stepper) -> None:
        run = stepper.run
        self.instruction = run.start.instruction or ""
        self.random = random.Random(f"{run.task.name} {run.start.seed}")
        self.place = self.random.randrange(20, 140), self.random.randrange(10, 45)
        self._stepper, self._area = stepper, run.start.size.box
        self._buttons = 0

    @property
    def page(self) -> Node:
        return Node(self._stepper.run.dom() or {})

    @property
    def time_ms(self) -> int:
        return self._stepper.run.time_ms

    def wait(self, low_ms: float, high_ms: float = 0) -> None:
        duration_ms = round(self.random.uniform(low_ms, max(low_ms, high_ms)))
        self._stepper.wait_until(self.time_ms + duration_ms)
        if self._stepper.is_over:
            raise EpisodeOver

    def wait_for(self, look: Callable[[Node], Node | None]) -> Node:
        while (found := look(self.page)) is None:
            self.wait(80)
        return found

    def point(self, x: float, y: float) -> None:
        """Puts the pointer there at once."""
        self.place = self._area.clamp(round(x), round(y))
        self._stepper.send(PointerEvent(*self.place, self._buttons))

    def move(self, target: Node | Point, haste: float = 1, straight: bool = False) -> None:
        """Glides along a slight arc, slow at both ends, for longer the farther it is."""
        (x0, y0), (x1, y1) = self.place, self._aim(target)
        distance = math.dist((x0, y0), (x1, y1))
        duration = (90 + 95 * math.log2(1 + distance / 12)) * self.random.uniform(0.85, 1.2) / haste
        steps = max(1, round(duration / _MOVE_MS)) if distance else 0
        bow = 0 if straight else self.random.uniform(-0.12, 0.12)
        for step in range(1, steps + 1):
            t = step / steps
            along = t**3 * (10 - 15 * t + 6 * t**2)
            aside = bow * math.sin(math.pi * along)
            self.wait(_MOVE_MS)
            self.point(
                x0 + (x1 - x0) * along - (y1 - y0) * aside,
                y0 + (y1 - y0) * along + (x1 - x0) * aside,
            )

    def press(self) -> None:
        self._buttons = events.LEFT
        self.point(*self.place)

    def release(self) -> None:
        self._buttons = 0
        self.point(*self.place)

    def click(self, target: Node | Point | None = None, times: int = 1) -> None:
        if target:
            self.move(target)
        for _ in range(times):
            self.wait(50, 100)
            self.press()
            self.wait(50, 90)
            self.release()
        self.wait(60, 140)

    def drag(self, start: Node | Point, *path: Node | Point) -> None:
        self.move(start)
        self.wait(60, 120)
        self.press()
        self.wait(60, 100)
        for point in path:
            self.move(point, haste=0.7, straight=True)
        self.wait(80, 140)
        self.release()
        self.wait(80, 160)

    def scroll(self, notches: int) -> None:
        """Down for a positive number."""
        for _ in range(abs(notches)):
            wheel = events.WHEEL_DOWN if notches > 0 else events.WHEEL_UP
            self._stepper.send(PointerEvent(*self.place, self._buttons | wheel))
            self.point(*self.place)
            self.wait(50, 100)

    def type(self, text: str) -> None:
        for character in text:
            shifted = character.isupper() or character in _SHIFTED
            self._strike([keys.SHIFT] * shifted + [KeyEvent.by_name(character).key])

    def chord(self, names: str) -> None:
        """Presses a key or a combination, such as "tab" or "ctrl-a"."""
        self._strike([press.key for press in KeyEvent.build(names, down=True)])
        self.wait(40, 90)

    @contextlib.contextmanager
    def holding(self, name: str | None) -> Iterator[None]:
        if name:
            self._stepper.send(KeyEvent.by_name(name))
        yield
        if name:
            self._stepper.send(KeyEvent.by_name(name, down=False))

    def _strike(self, keysyms: list[int]) -> None:
        for keysym in keysyms:
            self._stepper.send(KeyEvent(keysym))
            self.wait(30, 60)
        for keysym in reversed(keysyms):
            self._stepper.send(KeyEvent(keysym, False))
            self.wait(20, 50)

    def _aim(self, target: Node | Point) -> Point:
        if not isinstance(target, Node):
            return target
        left, right = max(target.left, 0), min(target.right, self._area.width)
        top, bottom = max(target.top, 0), min(target.bottom, self._area.height)
        return (
            left + (right - left) * self.random.uniform(0.35, 0.65) - 0.5,
            top + (bottom - top) * self.random.uniform(0.38, 0.62) - 0.5,
        )
