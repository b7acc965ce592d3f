"""One run of an episode's input, beside the DOMs that were recorded with it."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from wobdemo.core.dom import Dom
from wobdemo.core.episode import Episode
from wobdemo.core.episode_info import EpisodeResult, EpisodeSetup, EpisodeStart
from wobdemo.core.events import Event, PointerEvent, is_press
from wobdemo.core.screen import Frame
from wobdemo.core.tasks import Task
from wobdemo.runtimes.browser.runtime import BrowserRuntime
from wobdemo.sessions.replay.dom_comparison import first_difference

_FRAME_MS = 33


@dataclass(frozen=True)
class Divergence:
    time_ms: int
    how: str
    frame: Frame


@dataclass
class Pace:
    """Holds a replay to the clock, and draws frames on the way as a recording session does."""

    speed: float = 1
    on_frame: Callable[[EpisodeStart, int, Frame, list[Event]], float] = lambda *_: 0
    """Gets the events since the last frame, and returns the seconds for which it held us up."""


@dataclass
class Rerun:
    start: EpisodeStart
    result: EpisodeResult | None = None
    parting: Divergence | None = None
    same_start: bool = True
    same_final_dom: bool = True
    last_frame: Frame | None = field(default=None, repr=False)


class Runner:
    def __init__(self, runtime: BrowserRuntime, pace: Pace | None = None) -> None:
        self._runtime, self._pace = runtime, pace
        self._unshown: list[Event] = []
        self._began, self._drawn_ms = 0.0, 0

    def run(self, episode: Episode, task: Task) -> Rerun:
        runtime = self._runtime
        events = [(round(time * 1000), event) for time, event in episode.events()]
        doms = iter(episode.doms())
        rerun = Rerun(runtime.begin(task, _setup_of(episode.start)))
        self._began, self._drawn_ms = time.monotonic(), -_FRAME_MS
        rerun.same_start = self._compare(rerun, 0, next(doms, None))
        if rerun.start.instruction != episode.instruction:
            rerun.parting = Divergence(0, "the instruction differs", runtime.frame())
            return rerun
        held = 0
        for time_ms, event in events:
            self._advance(rerun, int(time_ms))
            if runtime.result:
                break
            if is_press(event, held):
                self._compare(rerun, int(time_ms), next(doms, None))
            held = event.buttonmask if isinstance(event, PointerEvent) else held
            runtime.send(event)
            self._unshown.append(event)
        end_ms = round(episode.duration * 1000)
        self._advance(rerun, end_ms)
        rerun.last_frame = runtime.frame()
        rerun.same_final_dom = self._compare(rerun, end_ms, [None, *doms][-1])
        runtime.advance(end_ms + (rerun.start.time_limit_ms or 0))
        rerun.result = runtime.result
        return rerun

    def _compare(self, rerun: Rerun, time_ms: int, recorded: tuple[float, Dom] | None) -> bool:
        how = first_difference(recorded[1], self._runtime.dom() or {}) if recorded else None
        if how and not rerun.parting:
            rerun.parting = Divergence(time_ms, how, self._runtime.frame())
        return how is None

    def _advance(self, rerun: Rerun, time_ms: int) -> None:
        pace, runtime = self._pace, self._runtime
        while pace and self._drawn_ms + _FRAME_MS <= time_ms and not runtime.result:
            self._drawn_ms += _FRAME_MS
            time.sleep(max(0, self._began + self._drawn_ms / 1000 / pace.speed - time.monotonic()))
            runtime.advance(self._drawn_ms)
            self._began += pace.on_frame(
                rerun.start, self._drawn_ms, runtime.frame(), self._unshown
            )
            self._unshown = []
        runtime.advance(time_ms)


def _setup_of(recorded: EpisodeStart) -> EpisodeSetup:
    assert recorded.seed is not None
    setup = EpisodeSetup(recorded.seed, recorded.data_mode or "train", recorded.time_limit_ms)
    return setup if recorded.epoch_ms is None else setup._replace(epoch_ms=recorded.epoch_ms)
