"""The built-in solvers, as a demonstrator."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable

from wobdemo.demonstrators.hand import Hand
from wobdemo.demonstrators.pacing import Over, Pacer
from wobdemo.demonstrators.solvers import solvers
from wobdemo.episode import Source
from wobdemo.errors import UsageError
from wobdemo.recording.session import Session
from wobdemo.recording.take import Take
from wobdemo.tasks import Task


class Scripted:
    source: Source = "scripted"

    def __init__(self, tasks: Iterable[Task], real_time: bool = False) -> None:
        self._real_time = real_time
        for task in tasks:
            if not task.built_in or task.name not in solvers():
                raise UsageError(
                    f"There is no scripted solver for {task.name if task.built_in else task.page}."
                    " `wobdemo tasks` marks the tasks that have one."
                )

    def await_turn(self, session: Session) -> None:
        pass

    def play(self, take: Take, session: Session) -> bool:
        hand = Hand(take, Pacer(take, lambda: session.stopping, self._real_time))
        with contextlib.suppress(Over):
            hand.wait(300, 600)
            # A solver that does not find what it expects fails as a person would: by waiting.
            with contextlib.suppress(LookupError, ValueError):
                solvers()[take.task.name](hand)
            while True:
                hand.wait(1000)
        return True
