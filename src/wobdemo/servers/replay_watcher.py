"""Shows replays on the recorder page, which here only watches."""

from __future__ import annotations

import functools
import time
from collections.abc import Generator, Sequence
from pathlib import Path

from wobdemo.core.episode import Episode
from wobdemo.core.episode_info import EpisodeStart
from wobdemo.core.events import Event
from wobdemo.core.screen import TASK, Frame
from wobdemo.outputs.video.overlay import Overlay
from wobdemo.sessions.live.display import Command, LastResult, LiveDisplay
from wobdemo.sessions.replay.pool import lazy_runtime
from wobdemo.sessions.replay.rerun import Pace
from wobdemo.sessions.replay.verdict import Verdict, judge


class _Finished(Exception):
    pass


class Watcher:
    def __init__(self, stage: LiveDisplay, speed: float) -> None:
        self._stage, self._speed = stage, speed
        self._seats = 0
        self._paused = False
        stage.publish(replaying=True)

    def replay_all(
        self, episodes: Sequence[Episode], pages: Sequence[Path]
    ) -> Generator[Verdict, None, None]:
        stage, done = self._stage, 0
        try:
            with lazy_runtime() as runtime:
                for episode in episodes:
                    stage.publish(done=done, goal=len(episodes), task=episode.task)
                    show = functools.partial(self._show, Overlay(episode, 1, 30))
                    yield (verdict := judge(runtime, episode, pages, Pace(self._speed, show)))
                    stage.publish(last=LastResult(done, verdict.raw_reward, verdict.status))
                    done += 1
        except _Finished:
            pass
        finally:
            notice = f"Replayed {done} of {len(episodes)}. The terminal has the results."
            stage.publish(phase="finished", frame=None, done=done, notice=notice)

    def _show(
        self,
        overlay: Overlay,
        opening: EpisodeStart,
        time_ms: int,
        frame: Frame,
        events: list[Event],
    ) -> float:
        since = time.monotonic()
        self._obey_page()
        held_up = time.monotonic() - since
        self._stage.publish(
            phase="running",
            frame=TASK.of(overlay.draw(frame, events)),
            instruction=opening.instruction or "",
            time_ms=time_ms,
            time_limit_ms=opening.time_limit_ms,
        )
        return held_up

    def _obey_page(self) -> None:
        """Returns once somebody is watching, and has not paused."""
        while True:
            waiting = self._paused or not self._seats
            if waiting and self._stage.view.phase == "running":
                self._stage.publish(phase="paused", frame=None)
            post = self._stage.next_post(0.1 if waiting else 0)
            if post is None and not waiting:
                return
            name = post.content.name if post and isinstance(post.content, Command) else ""
            if name == "finish":
                raise _Finished
            self._seats += {"join": 1, "leave": -1}.get(name, 0)
            self._paused = {"pause": True, "start": False}.get(name, self._paused)
