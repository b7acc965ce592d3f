"""A runtime runs tasks: it takes input, and gives pictures, episode starts and episode ends."""

from __future__ import annotations

from collections.abc import Callable
from typing import Protocol

from wobdemo.episode import Dom, Ending, Opening, Setup
from wobdemo.events import Event
from wobdemo.screen import Frame
from wobdemo.tasks import Task


class Runtime(Protocol):
    """Any call may raise RuntimeLost. Coordinates are the task's."""

    own_clock: bool
    """True if task time passes only through `advance`; false if it is real time, come what may."""

    @property
    def ending(self) -> Ending | None:
        """How the episode ended, as of the last call. After that, input is ignored."""

    def begin(self, task: Task, setup: Setup, give_up: Callable[[], bool] = ...) -> Opening | None:
        """Starts an episode at time 0. None if `give_up` came true while waiting for one."""

    def advance(self, time_ms: int) -> int:
        """Lets the task run until this time or its end, and returns the time that it is then."""

    def send(self, event: Event) -> None: ...

    def frame(self) -> Frame:
        """The task's picture now. It is never written to again, by either side."""

    def dom(self) -> Dom | None: ...

    def close(self) -> None: ...
