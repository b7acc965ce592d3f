"""Record, replay and render demonstrations of MiniWoB tasks."""

import importlib

TYPE_CHECKING = False  # Importing typing for this would slow every command's start.
if TYPE_CHECKING:
    from wobdemo.episode import Episode
    from wobdemo.errors import RecordingWarning, WobdemoError
    from wobdemo.events import KeyEvent, PointerEvent
    from wobdemo.formats.loading import load
    from wobdemo.gestures.gesture import Element, Gesture

__all__ = [
    "Element",
    "Episode",
    "Gesture",
    "KeyEvent",
    "PointerEvent",
    "RecordingWarning",
    "WobdemoError",
    "load",
]

_HOMES = {
    "Element": "gestures.gesture",
    "Episode": "episode",
    "Gesture": "gestures.gesture",
    "KeyEvent": "events",
    "PointerEvent": "events",
    "RecordingWarning": "errors",
    "WobdemoError": "errors",
    "load": "formats.loading",
}


def __getattr__(name: str) -> object:
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("wobdemo")
    if name not in _HOMES:
        raise AttributeError(f"module 'wobdemo' has no attribute {name!r}")
    return getattr(importlib.import_module(f"wobdemo.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
