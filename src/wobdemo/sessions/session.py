"""Joins a demonstrator to a runtime, episode after episode."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Callable
from typing import Protocol

from wobdemo.core.episode_info import EpisodeSetup, Source
from wobdemo.core.errors import RuntimeLost, WobdemoError
from wobdemo.core.tasks import Task
from wobdemo.runtimes import Runtime
from wobdemo.sessions.agents import Agent
from wobdemo.sessions.episode_run import EpisodeRun
from wobdemo.sessions.plan import Plan
from wobdemo.sessions.recorder import Recorder, SavedEpisode
from wobdemo.sessions.stepper import Stepper

_MAX_CRASHES_IN_A_ROW = 3
_MAX_FAILURES_IN_A_ROW = 100


class Demonstrator(Protocol):
    source: Source

    def await_turn(self, session: Session) -> None:
        """Returns when the next episode may begin, or when the session is over."""

    def play(self, run: EpisodeRun, session: Session, /) -> bool:
        """Acts until the take ends or is given up. False if its end must not count."""


class AgentDemonstrator:
    """Lets an agent play each episode, through a stepper."""

    def __init__(self, agent: Agent, real_time: bool = False) -> None:
        self.source = agent.source
        self._agent, self._speed = agent, 1 if real_time else None

    def await_turn(self, session: Session) -> None:
        """An agent is always ready."""

    def play(self, run: EpisodeRun, session: Session) -> bool:
        self._agent.play(Stepper(run, self._speed, lambda: session.stopping))
        return True


class Session:
    def __init__(
        self,
        runtime: Runtime,
        demonstrator: Demonstrator,
        recorder: Recorder,
        plan: Plan,
        seconds: float | None = None,
        report: Callable[[SavedEpisode | str], None] = lambda _: None,
    ) -> None:
        self.plan = plan
        self.stopping = False
        self.runtime, self._demonstrator, self._recorder = runtime, demonstrator, recorder
        self._deadline = time.monotonic() + (seconds or math.inf)
        self._report = report
        self._crashes = 0
        self._failures: Counter[str] = Counter()
        self._turn: tuple[Task, EpisodeSetup] | None = None

    def stop(self) -> None:
        """Leaves the running episode incomplete. Safe to call from a signal handler."""
        self.stopping = True

    def is_over(self) -> bool:
        """Whether no further episode is to begin."""
        return self.stopping or time.monotonic() >= self._deadline or self.plan.finished

    def run(self) -> None:
        try:
            with self._recorder.writing():
                while not self.is_over():
                    self._demonstrator.await_turn(self)
                    if not self.is_over():
                        self._run_episode()
        finally:
            self._recorder.close()

    def _run_episode(self) -> None:
        task, setup = self._turn = self._turn or self.plan.next_turn()
        opening = self.runtime.begin(task, setup)
        if opening is None:
            return
        self._turn = None
        take = self._recorder.start(self.runtime, task, opening)
        counts = False
        try:
            counts = self._demonstrator.play(take, self)
            self._crashes = 0
        except RuntimeLost as error:
            self._crashes += 1
            counts = take.result is not None
            if self._crashes >= _MAX_CRASHES_IN_A_ROW or self.runtime.runs_in_real_time:
                raise
            self._report(f"{error} A new one is being started.")
        except OSError:
            self._recorder.close(failed=True)
            raise
        finally:
            if result := self._recorder.finish(take, counts):
                self.plan.add(result)
                self._report(result)
        self._check_for_hope(task.name, result is not None and result.outcome == "success")

    def _check_for_hope(self, task: str, succeeded: bool) -> None:
        """A program that never succeeds would fill the disk on its way to a quota."""
        if self._demonstrator.source == "human" or not self.plan.needs_successes:
            return
        self._failures[task] = 0 if succeeded else self._failures[task] + 1
        if self._failures[task] >= _MAX_FAILURES_IN_A_ROW:
            raise WobdemoError(
                f"The agent failed {task} {_MAX_FAILURES_IN_A_ROW} times in a row, so the quota is"
                " out of reach. Mend the agent, or use --episodes in place of --quota."
            )
