"""Lets task time pass for a program, with a frame every 1/fps seconds."""

from __future__ import annotations

import time
from collections.abc import Callable

from wobdemo.recording.take import Take


class Over(Exception):
    """The episode has ended, or the session is stopping."""


class Pacer:
    def __init__(self, take: Take, stopping: Callable[[], bool], real_time: bool = False) -> None:
        self._take, self._stopping, self._real_time = take, stopping, real_time
        self._frames = 0
        self.frame = take.observe()
        self._began = time.monotonic()

    def pass_time(self, duration_ms: int) -> None:
        until = self._take.time_ms + duration_ms
        while self._next_frame_ms <= until:
            self.next_frame()
        self._advance(until)

    def next_frame(self) -> None:
        self._advance(self._next_frame_ms)
        while self._next_frame_ms <= self._take.time_ms:
            self._frames += 1
        self.frame = self._take.observe()

    @property
    def _next_frame_ms(self) -> int:
        return int((self._frames + 1) * 1000 / self._take.fps)

    def _advance(self, time_ms: int) -> None:
        if self._real_time and not self._take.ending:
            time.sleep(max(0, self._began + time_ms / 1000 - time.monotonic()))
        self._take.advance(time_ms)
        if self._take.ending or self._stopping():
            raise Over
