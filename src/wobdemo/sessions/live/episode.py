"""Runs one take in real time, for whoever sits at the stage."""

from __future__ import annotations

import time
from collections.abc import Callable

from wobdemo.core.events import Event, PointerEvent, is_press
from wobdemo.core.screen import TASK
from wobdemo.sessions.episode_run import EpisodeRun
from wobdemo.sessions.live.controls import Controls, Hands
from wobdemo.sessions.live.display import Client, Command, LiveDisplay, Post, View

_TICK_SECONDS = 1 / 60
_STATUS_MS = 100
_STALL_SECONDS = 1.0


class LiveEpisode:
    def __init__(
        self,
        stage: LiveDisplay,
        seats: dict[Client, Hands],
        take: EpisodeRun,
        unattended: bool = False,
    ) -> None:
        """An `unattended` task runs whether or not anyone sees it, and gets only real input."""
        self._unattended = unattended
        self.had_input = False
        self.given_up = False
        self.controls = Controls()
        self._stage, self._seats, self._take = stage, seats, take
        self._paused = False
        self._pressed = False
        """Since the last frame. A press's effect is shown before more input is taken."""
        self._advanced_at = 0.0
        self._origin: float | None = None
        """When task time was 0. None while the clock stands still, until the task shows again."""

    @property
    def is_halted(self) -> bool:
        return self._origin is None

    def show(self) -> None:
        take, stage = self._take, self._stage
        stage.publish(
            phase="running",
            frame=take.screenshot(),
            scene=stage.view.scene + 1,
            task=take.task.name,
            instruction=take.start.instruction or "",
            time_ms=0,
            time_limit_ms=take.start.time_limit_ms,
            notice="",
            controller=None,
        )
        if self._unattended:
            self._start_clock()

    def run(self, stopping: Callable[[], bool], obey: Callable[[Client, Command], None]) -> None:
        take, stage = self._take, self._stage
        drawn_at, stale = time.monotonic(), False
        while not (take.result or self.given_up or stopping()):
            post = stage.next_post(0 if stale else drawn_at + _TICK_SECONDS - time.monotonic())
            if post and isinstance(post.content, Command):
                obey(post.seat, post.content)
                self._forget_absent()
            elif post:
                stale = self._hear(post) or stale
            if not post or self._pressed or time.monotonic() - drawn_at > 3 * _TICK_SECONDS:
                self._draw(caught_up=not post)
                drawn_at, stale, self._pressed = time.monotonic(), False, False

    def pause(self) -> None:
        if self._take.runs_in_real_time:  # Its time would run on unseen.
            self.given_up = True
        elif not self._paused:
            for event in self.controls.release_all():
                self._take.send(event)
            self._paused, self._origin = True, None
            self.controls.showing.clear()
            self._stage.publish(phase="paused", frame=None, time_ms=self._take.time_ms)

    def resume(self) -> None:
        if self._paused:
            self._paused = False
            scene = self._stage.view.scene + 1
            self._stage.publish(phase="running", frame=self._take.screenshot(), scene=scene)

    def _forget_absent(self) -> None:
        """A task that goes on after its controller has left is free for the next to press."""
        if self._unattended and self.controls.controller not in (None, *self._seats):
            for event in self.controls.release_all():
                self._take.send(event)
            self.controls.controller = None

    def _hear(self, post: Post) -> bool:
        """True if the task got input."""
        content, hands = post.content, self._seats[post.seat]
        if isinstance(content, View):
            self._note_shown(post.seat, content, post.at)
        elif not isinstance(content, Command):
            admitted = self.controls.admit(post.seat, hands, content)
            pressing = admitted is not None and is_press(admitted, hands.buttons)
            if hands.follow(content) and self._paused and post.seat.starts_by_pressing:
                self.resume()
            if admitted:
                self.had_input = True
                self._send(post.seat, admitted, post.at, pressing)
            return admitted is not None
        return False

    def _note_shown(self, seat: Client, view: View, at: float) -> None:
        if view.scene != self._stage.view.scene or view.frame is None or self._paused:
            return
        self.controls.showing[seat] = view.frame
        if self.controls.controller not in (None, seat):
            return
        if self._take.started:
            self._advance_to(at)
        first = not self._take.started
        self._take.mark_shown(view.frame)
        if self._origin is None:
            self._start_clock()
        hands = self._seats[seat]
        if first and not self._unattended and hands.place and TASK.holds(*hands.place):
            # The pointer is already somewhere, and a fresh page does not know that.
            resting = self.controls.admit(seat, hands, PointerEvent(*hands.place))
            if resting:
                self._take.send(resting)

    def _send(self, seat: Client, event: Event, at: float, pressing: bool) -> None:
        self._advance_to(at)
        if pressing:
            self._pressed = True
            self._take.mark_shown(self.controls.showing[seat])
        self._take.send(event)

    def _start_clock(self) -> None:
        self._advanced_at = time.monotonic()
        self._origin = self._advanced_at - self._take.time_ms / 1000

    def _advance_to(self, moment: float) -> None:
        if self._take.runs_in_real_time:
            self._take.advance(0)
        elif self._origin is not None:
            if moment - self._advanced_at > _STALL_SECONDS:
                self._start_clock()  # We were suspended, and the person could do nothing meanwhile.
            self._advanced_at = max(self._advanced_at, moment)
            self._take.advance(int((moment - self._origin) * 1000))

    def _draw(self, caught_up: bool) -> None:
        take, view = self._take, self._stage.view
        if self._paused:
            return
        if caught_up:  # Input that is still waiting must keep its own, earlier, time.
            self._advance_to(time.monotonic())
        take.store_due_frame()
        if take.result:
            return
        frame, controller = take.screenshot(), self.controls.controller
        if frame is not view.frame or take.time_ms - view.time_ms >= _STATUS_MS:
            self._stage.publish(frame=frame, time_ms=take.time_ms, controller=controller)
