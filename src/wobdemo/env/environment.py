"""One task in one browser, a step at a time."""

from __future__ import annotations

import contextlib
import math
import os
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from wobdemo import actions, tasks
from wobdemo.env.spaces import AnyText, Tree
from wobdemo.episode import Setup, outcome_of
from wobdemo.errors import RuntimeLost, UsageError
from wobdemo.gestures.gesture import Gesture
from wobdemo.recording.recorder import Recorder
from wobdemo.recording.take import Take
from wobdemo.runtimes.browser.runtime import BrowserRuntime
from wobdemo.screen import TASK, Frame

Observation = dict[str, Any]
Info = dict[str, Any]


class WobEnv(gymnasium.Env[Observation, Any]):
    """A step sends its action, and then lets 1/fps seconds of task time pass. None passes between.

    `task` is any of a task's names, or the path of your own page. `dom` adds the DOM to the
    observation. `time_limit`, in seconds, replaces the task's own.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 12}  # noqa: RUF012

    def __init__(
        self,
        task: str | os.PathLike[str],
        fps: float = 12,
        dom: bool = False,
        data_mode: str = "train",
        time_limit: float | None = None,
        render_mode: str | None = None,
    ) -> None:
        if not 0 < fps <= 1000 or not 0 < (1 if time_limit is None else time_limit) < 1e6:
            raise UsageError("fps (at most 1000) and time_limit must be numbers above 0.")
        if data_mode not in ("train", "test"):
            raise UsageError(f'data_mode must be "train" or "test", not {data_mode!r}.')
        self.render_mode = render_mode
        self.metadata = {**self.metadata, "render_fps": fps}
        frame = spaces.Box(0, 255, (TASK.height, TASK.width, 3), np.uint8)
        parts: dict[str, spaces.Space[Any]] = {"frame": frame, "instruction": AnyText()}
        self.observation_space = spaces.Dict(parts | {"dom": Tree()} if dom else parts)
        self.action_space = spaces.MultiDiscrete(list(actions.SIZES))
        self._task, self._fps, self._with_dom = tasks.resolve(os.fspath(task)), fps, dom
        self._setup = Setup(0, data_mode, math.ceil(time_limit * 1000) if time_limit else None)
        self._runtime: BrowserRuntime | None = None
        self._recorder: Recorder | None = None
        self._take: Take | None = None
        self._seen: Observation = {}
        self._steps = 0
        self._over = self._crashed = False

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        seed = int(self.np_random.integers(1 << 30)) if seed is None else seed
        self._runtime = runtime = self._runtime or BrowserRuntime()
        with self._writing():
            self._finish()
            opening = runtime.begin(self._task, self._setup._replace(seed=seed))
            if self._recorder:
                self._take = self._recorder.start(runtime, self._task, opening)
            else:
                self._take = Take(runtime, self._task, opening, fps=self._fps)
            self._steps, self._over, self._crashed = 0, False, False
            self._look(self._take)
        return self._observation(), self._info(self._take)

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, Info]:
        """`action` is events as in a recording, a Gesture, or four numbers from `action_space`."""
        if (take := self._take) is None:
            raise gymnasium.error.ResetNeeded("Call env.reset() before env.step().")
        was_over = self._over
        if not was_over:
            with self._writing():
                self._play(take, action)
        info, ending = self._info(take), take.ending
        terminated = ending is not None and not ending.timed_out
        reward = 0.0 if was_over else info["reward"]
        return self._observation(), reward, terminated, self._over and not terminated, info

    def render(self) -> Frame | None:
        return self._observation().get("frame") if self.render_mode == "rgb_array" else None

    def close(self) -> None:
        try:
            with self._writing():
                self._finish()
        finally:
            self._take = None
            for part in (self._recorder, self._runtime):
                if part:
                    part.close()

    def _play(self, take: Take, action: Any) -> None:
        try:
            if isinstance(action, Gesture) and action.time * 1000 > take.time_ms:
                # It was aimed at the page as it stood then, after any animation.
                self._steps = int(action.time * self._fps)
                take.advance(round(action.time * 1000))
                take.observe()
            for event in actions.to_events(action, take.buttons):
                take.send(event)
            self._steps += 1
            take.advance(int(self._steps * 1000 / self._fps))
            self._look(take)
        except RuntimeLost:
            self._crashed = True
        if take.ending or self._crashed:
            self._finish()

    def _finish(self) -> None:
        if self._recorder and self._take and not self._over:
            self._recorder.finish(self._take)
        self._over = True

    def _writing(self) -> contextlib.AbstractContextManager[None]:
        return self._recorder.writing() if self._recorder else contextlib.nullcontext()

    def _look(self, take: Take) -> None:
        dom = {"dom": take.dom() or {}} if self._with_dom else {}
        self._seen = {"frame": take.observe(), "instruction": take.opening.instruction, **dom}

    def _observation(self) -> Observation:
        return {**self._seen, "frame": self._seen["frame"].copy()} if self._seen else {}

    def _info(self, take: Take) -> Info:
        reward, raw = (take.ending.reward, take.ending.raw_reward) if take.ending else (0, 0)
        return {
            "reward": float(reward or 0),
            "raw_reward": float(raw or 0),
            "success": outcome_of(self._task.name, reward, raw) == "success",
            "seed": take.opening.seed,
            "crashed": self._crashed,
        }
