"""A runtime runs tasks: it takes input, and gives pictures, episode starts and episode ends."""

from __future__ import annotations

from typing import Protocol

from wobdemo.core.dom import Dom
from wobdemo.core.episode_info import EpisodeResult, EpisodeSetup, EpisodeStart
from wobdemo.core.events import Event
from wobdemo.core.screen import Frame
from wobdemo.core.tasks import Task


class Runtime(Protocol):
    """Any call may raise RuntimeLost. Coordinates are the task's."""

    runs_in_real_time: bool
    """False if task time passes only through `advance`."""
    starts_episodes_itself: bool
    """True if episodes begin by themselves, as in the 2017 runtime, which ignores the setup."""

    @property
    def result(self) -> EpisodeResult | None:
        """How the episode ended, as of the last call. After that, input is ignored."""

    def begin(self, task: Task, setup: EpisodeSetup) -> EpisodeStart | None:
        """Starts an episode at time 0. None means not yet: ask again."""

    def advance(self, time_ms: int) -> int:
        """Lets the task run until this time or its end, and returns the time that it is then."""

    def send(self, event: Event) -> None: ...

    def frame(self) -> Frame:
        """The task's picture now. It is never written to again, by either side."""

    def dom(self, aim: tuple[int, int] | None = None) -> Dom | None:
        """The element at the point `aim` is marked with `recordingTarget`."""

    def close(self) -> None: ...
