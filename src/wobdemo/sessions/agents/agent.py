"""What every kind of agent offers."""

from __future__ import annotations

from typing import Protocol, runtime_checkable

from wobdemo.core.episode_info import Source
from wobdemo.core.tasks import Task
from wobdemo.sessions.stepper import Stepper


@runtime_checkable
class Agent(Protocol):
    source: Source
    """The source that its episodes are stored with."""
    name: str
    """The demonstrator that its episodes are stored with, unless the user names another."""

    def check(self, task: Task) -> None:
        """Raises UsageError if it cannot attempt this task."""

    def play(self, stepper: Stepper) -> None:
        """Acts until `stepper.is_over`."""
