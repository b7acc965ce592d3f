"""`universe.spaces`: the events that `step` takes."""

from wobdemo.core.events import KeyEvent, PointerEvent

__all__ = ["KeyEvent", "PointerEvent"]
