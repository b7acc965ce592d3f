"""Universe's vectorised environment, over our runtimes."""

from __future__ import annotations

import itertools
import random
from collections.abc import Iterable, Sequence
from typing import Any

import gym

from wobdemo.core import tasks
from wobdemo.core.episode_info import EpisodeSetup, EpisodeStart
from wobdemo.core.errors import UsageError
from wobdemo.core.events import Event, KeyEvent, PointerEvent
from wobdemo.core.screen import SCREEN, TASK_ON_SCREEN, blank
from wobdemo.protocols.rfb.password import DEFAULT_PASSWORD
from wobdemo.runtimes import Runtime
from wobdemo.runtimes.browser.runtime import BrowserRuntime
from wobdemo.runtimes.remote.address import Address
from wobdemo.runtimes.remote.runtime import RemoteRuntime
from wobdemo.sessions.plan import random_seed
from wobdemo.universe import spaces

Observation = dict[str, Any]


class _Clicks(gym.Space):  # type: ignore[misc]
    def sample(self, mask: None = None) -> list[Event]:
        x, y, width, height = TASK_ON_SCREEN
        return [
            PointerEvent(
                x + random.randrange(width), y + random.randrange(height), random.randrange(2)
            )
        ]

    def contains(self, x: object) -> bool:
        return isinstance(x, list) and all(isinstance(event, Event) for event in x)


class UniverseEnv(gym.Env):  # type: ignore[misc]
    """Everything is a list, with one item a remote. Coordinates are the 1024x768 screen's."""

    def __init__(self, task: str) -> None:
        self.action_space = _Clicks()
        vision = gym.spaces.Box(0, 255, (SCREEN.height, SCREEN.width, 3), "uint8")
        self.observation_space = gym.spaces.Dict({"vision": vision})
        self._task = tasks.by_name(task)
        self._remotes: list[_Remote] = []
        self._seeds = itertools.count(random_seed())
        self._fps = 60.0

    @property
    def n(self) -> int:
        return len(self._remotes)

    def configure(
        self,
        remotes: int | str | Sequence[str] = 1,
        fps: float | None = None,
        api_key: str | None = None,
        **vnc_tuning: object,
    ) -> None:
        """`vnc_driver`, `vnc_kwargs` and the like are accepted and unused: frames are lossless."""
        self.close()
        self._fps = fps or 60
        if str(remotes).isdigit():
            self._remotes = [_Remote(BrowserRuntime()) for _ in range(int(str(remotes)))]
            return
        for address in str(remotes).split(",") if isinstance(remotes, int | str) else remotes:
            runtime = RemoteRuntime(Address.parse(address), api_key or DEFAULT_PASSWORD, self._fps)
            self._remotes.append(_Remote(runtime))

    def seed(self, seed: int | None = None) -> None:
        self._seeds = itertools.count(random_seed() if seed is None else seed)

    def reset(self) -> list[Observation]:
        if not self._remotes:
            self.configure()
        for remote in self._remotes:
            remote.begin(self._task, next(self._seeds))
        return [remote.observe() for remote in self._remotes]

    def step(
        self, action_n: Sequence[Iterable[object]]
    ) -> tuple[list[Observation], list[float], list[bool], dict[str, Any]]:
        """As in Universe, a remote that is done goes straight on to its next episode."""
        if not self._remotes or any(remote.start is None for remote in self._remotes):
            raise UsageError("Call env.reset() before env.step().")
        if len(action_n) != self.n:
            raise UsageError(
                f"step takes one list of events a remote: {self.n}, not {len(action_n)}."
            )
        for remote, actions in zip(self._remotes, action_n, strict=True):
            for action in actions:
                remote.runtime.send(_in_task(action))
        rewards, dones, infos = [], [], []
        for remote in self._remotes:
            remote.time_ms = remote.runtime.advance(
                remote.time_ms + max(1, round(1000 / self._fps))
            )
            ending = remote.runtime.result
            rewards.append(float(ending.reward or 0) if ending else 0.0)
            dones.append(ending is not None)
            infos.append({"raw_reward": ending.raw_reward} if ending else {})
            if ending:
                remote.begin(self._task, next(self._seeds))
        return [remote.observe() for remote in self._remotes], rewards, dones, {"n": infos}

    def render(self, mode: str = "human") -> Any:
        """Opens no window. With mode "rgb_array", gives the first remote's screen."""
        return self._remotes[0].observe()["vision"] if mode == "rgb_array" else None

    def close(self) -> None:
        while self._remotes:
            self._remotes.pop().runtime.close()


class _Remote:
    def __init__(self, runtime: Runtime) -> None:
        self.runtime, self.time_ms = runtime, 0
        self.start: EpisodeStart | None = None

    def begin(self, task: tasks.Task, seed: int) -> None:
        self.start, self.time_ms = None, 0
        while self.start is None:
            self.start = self.runtime.begin(task, EpisodeSetup(seed))

    def observe(self) -> Observation:
        vision = blank(SCREEN)
        TASK_ON_SCREEN.of(vision)[:] = self.runtime.frame()
        return {
            "vision": vision,
            "text": [{"instruction": self.start and self.start.instruction}],
        }


def _in_task(action: Any) -> Event:
    if isinstance(action, tuple | list) and action and action[0] in ("PointerEvent", "KeyEvent"):
        kind, first, *rest = action
        named = kind == "KeyEvent" and isinstance(first, str)
        action = (KeyEvent.by_name if named else getattr(spaces, kind))(first, *rest)
    if isinstance(action, KeyEvent):
        return KeyEvent(int(action.key), bool(action.down))
    if not isinstance(action, PointerEvent):
        raise UsageError(f"{action!r} is no universe.spaces.PointerEvent or KeyEvent.")
    buttonmask = int(action.buttonmask) if TASK_ON_SCREEN.holds(action.x, action.y) else 0
    x, y = TASK_ON_SCREEN.clamp(int(action.x), int(action.y))
    return PointerEvent(x - TASK_ON_SCREEN.x, y - TASK_ON_SCREEN.y, buttonmask)
