"""`universe.spaces`: the events that `step` takes, and the space of lists of them."""

from __future__ import annotations

import string
from collections.abc import Iterable

import gym

from wobdemo.core import keys as keysyms
from wobdemo.core.events import Event, KeyEvent, PointerEvent

__all__ = ["KeyEvent", "PointerEvent", "VNCActionSpace"]

_TYPED = string.digits + string.ascii_letters + string.punctuation + " "


class VNCActionSpace(gym.Space):  # type: ignore[misc]
    """Lists of key and pointer events. A sample is a list of one event.

    Args:
        keys: The keys that may be used, by name. The default is every key.
        buttonmasks: The masks that the pointer may have. The default is all 256.
        screen_shape: The width and height that the pointer may reach, or None for no pointer.

    Raises:
        WobdemoError: If a key's name is unknown.
    """

    def __init__(
        self,
        keys: Iterable[str] | None = None,
        buttonmasks: Iterable[int] | None = None,
        screen_shape: tuple[int, int] | None = (1024, 728),
    ) -> None:
        super().__init__()
        if keys is None:
            keys = [*_TYPED, *(name for name, _ in keysyms.NAMED.values())]
        self.keys = [KeyEvent.by_name(key, down) for key in keys for down in (True, False)]
        self.buttonmasks = list(range(256) if buttonmasks is None else buttonmasks)
        self.screen_shape = screen_shape

    def sample(self, mask: None = None) -> list[Event]:
        """Returns a random key or pointer event, in a list."""
        pick = self.np_random.integers
        if self.screen_shape is None or (self.keys and pick(2)):
            return [self.keys[pick(len(self.keys))]]
        x, y = map(int, pick(self.screen_shape))
        return [PointerEvent(x, y, self.buttonmasks[pick(len(self.buttonmasks))])]

    def contains(self, x: object) -> bool:
        """Returns whether `x` is a list of allowed events."""
        return isinstance(x, list) and all(map(self._allows, x))

    def _allows(self, event: object) -> bool:
        if isinstance(event, KeyEvent):
            same_key = KeyEvent(keysyms.canonical(event.key), event.down)
            return event in self.keys or same_key in self.keys
        if not isinstance(event, PointerEvent) or self.screen_shape is None:
            return False
        width, height = self.screen_shape
        on_screen = 0 <= event.x <= width and 0 <= event.y <= height
        return on_screen and event.buttonmask in self.buttonmasks
