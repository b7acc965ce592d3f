"""Where a running task meets the people who watch it.

Each page or VNC viewer is a seat, with threads of its own. Seats take the latest view from the
stage, and post what they showed and what was done. One thread runs the task and reads the posts.
"""

from __future__ import annotations

import queue
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from wobdemo.core.events import Event
from wobdemo.core.screen import Frame

Phase = Literal["waiting", "running", "paused", "between", "finished"]


@dataclass(frozen=True)
class LastResult:
    number: int
    reward: float | None
    outcome: str
    discarded: bool = False


@dataclass(frozen=True, eq=False)
class View:
    phase: Phase = "waiting"
    frame: Frame | None = None
    """None unless the task is running: it is hidden whenever its clock stands still."""
    scene: int = 0
    """Goes up whenever the task comes into view: at its start, and after a pause."""
    task: str = ""
    instruction: str = ""
    time_ms: int = 0
    time_limit_ms: int | None = None
    done: int = 0
    goal: int | None = None
    last: LastResult | None = None
    notice: str = ""
    controller: Client | None = None
    replaying: bool = False

    def shows_same(self, other: View) -> bool:
        return self.frame is other.frame and self.scene == other.scene


@dataclass(eq=False)
class Client:
    starts_by_pressing: bool = False
    """A VNC viewer has no Start button, so any press serves."""


@dataclass(frozen=True)
class Command:
    name: Literal["join", "leave", "start", "pause", "finish", "discard", "restore", "call"]
    number: int = -1
    """Of the result to discard or restore."""
    action: Callable[[], None] | None = None
    """To be called in the task's thread."""


@dataclass(frozen=True)
class Post:
    seat: Client
    content: Event | View | Command
    """A view says that it has been shown."""
    at: float = field(default_factory=time.monotonic)


class LiveDisplay:
    def __init__(self) -> None:
        self.view = View()
        self._posts: queue.Queue[Post] = queue.Queue()
        self._changed = threading.Condition()

    def publish(self, **changes: Any) -> None:
        with self._changed:
            self.view = replace(self.view, **changes)
            self._changed.notify_all()

    def next_view(self, known: View | None, seconds: float = 0.1) -> View:
        """The latest view, once it is another than `known` or the time is up."""
        with self._changed:
            self._changed.wait_for(lambda: self.view is not known, seconds)
            return self.view

    def post(self, seat: Client, content: Event | View | Command) -> None:
        self._posts.put(Post(seat, content))

    def next_post(self, seconds: float) -> Post | None:
        try:
            return self._posts.get(timeout=seconds) if seconds > 0 else self._posts.get_nowait()
        except queue.Empty:
            return None
