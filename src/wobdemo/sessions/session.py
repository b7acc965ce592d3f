"""Records a demonstrator on one runtime, episode after episode."""

from __future__ import annotations

import logging
import math
import time
from typing import Protocol

from wobdemo.core.episode_info import EpisodeStart, Source
from wobdemo.core.errors import RuntimeLost
from wobdemo.runtimes import Runtime
from wobdemo.sessions.agents import Agent
from wobdemo.sessions.episode_run import EpisodeRun
from wobdemo.sessions.plan import Plan, Turn
from wobdemo.sessions.recorder import Recorder
from wobdemo.sessions.stepper import Stepper
from wobdemo.sessions.verification import SessionVerifier

log = logging.getLogger(__name__)

MAX_CRASHES_IN_A_ROW = 3
WAIT_SECONDS = 0.05
"""Between looks at the plan, while all that it still needs is being recorded or verified."""


class Demonstrator(Protocol):
    """A person or an agent."""

    source: Source

    def await_turn(self, session: Session, /) -> None:
        """Returns when the next episode may begin, or when the session is over."""

    def play(self, run: EpisodeRun, session: Session, /) -> bool:
        """Acts until the episode ends or is given up. Returns False if its end must not count."""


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
        verification: SessionVerifier | None = None,
    ) -> None:
        """No episode begins after `seconds`. `verification` is given each complete episode."""
        self.runtime, self.plan = runtime, plan
        self.stopping = False
        self._demonstrator, self._recorder = demonstrator, recorder
        self._verification = verification
        self._deadline = time.monotonic() + (seconds or math.inf)
        self._crashes_in_a_row = 0

    def stop(self) -> None:
        """Leaves the running episode incomplete. Safe to call from a signal handler."""
        self.stopping = True

    def is_over(self) -> bool:
        """Brings the plan up to date, and tells whether no further episode is to begin."""
        if self.stopping or time.monotonic() >= self._deadline:
            return True
        if self._verification:
            self._verification.collect()
        if self.plan.quota:
            self.plan.quota.refresh()
            if self.plan.finished and self._verification and self._verification.pending:
                self._verification.hurry()
                return False  # An episode that fails will have to be replaced.
        return self.plan.finished

    def run(self) -> None:
        turn = None
        try:
            with self._recorder.writing():
                while not self.is_over():
                    self._demonstrator.await_turn(self)
                    if self.is_over():
                        break
                    turn = turn or self.plan.next_turn()
                    if turn is None:
                        time.sleep(WAIT_SECONDS)
                        continue
                    start = self.runtime.begin(turn.task, turn.setup)
                    if start:  # A remote runtime may not be ready yet.
                        self._record_episode(turn, start)
                        turn = None
        finally:
            self._recorder.close()

    def _record_episode(self, turn: Turn, start: EpisodeStart) -> None:
        log.debug("Began %s, seed %s: %s", turn.task.name, start.seed, start.instruction)
        run = self._recorder.start(self.runtime, turn.task, start)
        counts = False
        try:
            counts = self._demonstrator.play(run, self)
            self._crashes_in_a_row = 0
        except RuntimeLost as error:
            self._crashes_in_a_row += 1
            counts = run.result is not None
            if self._crashes_in_a_row >= MAX_CRASHES_IN_A_ROW or self.runtime.runs_in_real_time:
                raise
            log.info("%s A new one is being started.", error)
        except OSError:
            self._recorder.close(failed=True)
            raise
        finally:
            saved = self._recorder.finish(run, counts)
            self.plan.end_turn(turn, saved)
        if saved and self._verification:
            self._verification.submit(saved)
        if self._demonstrator.source != "human":
            self.plan.give_up_after_repeated_failures(turn.task.name)
