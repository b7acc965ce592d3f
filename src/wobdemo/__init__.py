"""Record, replay and render demonstrations of MiniWoB tasks."""

import importlib

TYPE_CHECKING = False  # Importing typing for this would slow every command's start.
if TYPE_CHECKING:
    from wobdemo.core.episode import Episode
    from wobdemo.core.errors import RecordingWarning, WobdemoError
    from wobdemo.core.events import KeyEvent, PointerEvent
    from wobdemo.core.gestures.gesture import Element, Gesture
    from wobdemo.storage.loading import load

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
    "Element": "core.gestures.gesture",
    "Episode": "core.episode",
    "Gesture": "core.gestures.gesture",
    "KeyEvent": "core.events",
    "PointerEvent": "core.events",
    "RecordingWarning": "core.errors",
    "WobdemoError": "core.errors",
    "export": "api.export",
    "load": "storage.loading",
    "record": "api.record",
    "render": "api.render",
    "replay": "api.replay",
}


def __getattr__(name: str) -> object:
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("wobdemo")
    if name not in _HOMES:
        raise AttributeError(f"module 'wobdemo' has no attribute {name!r}")
    return getattr(importlib.import_module(f"wobdemo.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
