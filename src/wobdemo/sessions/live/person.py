"""A person, on the recorder page or in a VNC viewer."""

from __future__ import annotations

import time

from wobdemo.core.episode_info import Source
from wobdemo.core.errors import RuntimeLost
from wobdemo.core.events import BUTTONS
from wobdemo.sessions.episode_run import EpisodeRun
from wobdemo.sessions.live.controls import Hands
from wobdemo.sessions.live.display import Client, Command, LastResult, LiveDisplay, View
from wobdemo.sessions.live.episode import LiveEpisode
from wobdemo.sessions.plan import Plan
from wobdemo.sessions.session import Session

GAP_SECONDS = 0.7


class Person:
    source: Source = "human"

    def __init__(self, stage: LiveDisplay) -> None:
        self._stage = stage
        self._seats: dict[Client, Hands] = {}
        self._must_start = True
        self._gap_ends_at = 0.0
        self._live: LiveEpisode | None = None

    def await_turn(self, session: Session) -> None:
        stage = self._stage
        # A runtime that keeps its own pace has its own gap, and waits for nobody.
        patient = not session.runtime.starts_episodes_itself
        self.publish_progress(session.plan)
        while not session.is_over():
            phase = "waiting" if self._must_start else "between"
            if stage.view.phase != phase:
                stage.publish(phase=phase, frame=None, instruction="", controller=None)
            post = stage.next_post(0.02 if patient or self._must_start else 0)
            if post is None:
                holding = any(hands.buttons & BUTTONS for hands in self._seats.values())
                resting = holding or time.monotonic() < self._gap_ends_at
                if not (self._must_start or (patient and resting)):
                    return
            elif isinstance(post.content, Command):
                self._obey(session, post.seat, post.content)
            elif not isinstance(post.content, View):
                pressed = self._seats[post.seat].follow(post.content)
                if pressed and post.seat.starts_by_pressing:
                    self._must_start = False

    def play(self, take: EpisodeRun, session: Session) -> bool:
        live = self._live = LiveEpisode(self._stage, self._seats, take)
        try:
            live.show()
            live.run(
                lambda: session.stopping or (live.is_halted and session.is_over()),
                lambda seat, command: self._obey(session, seat, command),
            )
        except RuntimeLost:
            self._hold("The task stopped running, so that episode is incomplete.")
            raise
        finally:
            self._live, self._gap_ends_at = None, time.monotonic() + GAP_SECONDS
        if live.given_up:
            self._hold("The last episode was interrupted, and is kept as incomplete.")
        elif take.result and not live.had_input:
            self._hold("Time ran out with no input, so that episode is incomplete.")
        return live.had_input

    def publish_progress(self, plan: Plan) -> None:
        done, goal = plan.progress
        results = plan.results
        number = next((n for n in reversed(range(len(results))) if results[n].complete), None)
        last = None
        if number is not None:
            result = results[number]
            last = LastResult(number, result.reward, result.outcome, result.discarded)
        self._stage.publish(done=done, goal=goal, last=last)

    def _hold(self, notice: str) -> None:
        self._must_start = True
        self._stage.publish(notice=notice)

    def _obey(self, session: Session, seat: Client, command: Command) -> None:
        live, results = self._live, session.plan.results
        match command.name:
            case "join":
                self._seats[seat] = Hands()
            case "leave":
                del self._seats[seat]
                self._must_start |= not self._seats
                if live and (not self._seats or live.controls.controller is seat):
                    live.given_up = True
            case "start" if live:
                live.resume()
            case "start":
                self._must_start = False
            case "pause" if live:
                live.pause()
            case "pause":
                self._must_start = True
            case "finish":
                session.stop()
            case "discard" | "restore" if 0 <= command.number < len(results):
                session.plan.mark(command.number, command.name == "discard")
                self.publish_progress(session.plan)
