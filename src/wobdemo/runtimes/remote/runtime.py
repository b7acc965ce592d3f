"""Takes up a remote runtime's episodes.

The 2017 runtime goes from episode to episode by itself, and a reset does not restart one. So an
episode is taken up only at its start, and one that is already under way is let pass.
"""

from __future__ import annotations

import contextlib
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from wobdemo.core import json_values, task_names
from wobdemo.core.dom import Dom
from wobdemo.core.episode_info import EpisodeResult, EpisodeSetup, EpisodeStart
from wobdemo.core.errors import RuntimeLost, WobdemoError, cause_of
from wobdemo.core.events import Event, KeyEvent, PointerEvent
from wobdemo.core.screen import MINIWOB_SIZE, Box, Frame
from wobdemo.core.tasks import Task
from wobdemo.protocols import rewarder
from wobdemo.protocols.rewarder import EXTRA, Message
from wobdemo.protocols.rfb.wire import ProtocolError, WrongPassword
from wobdemo.runtimes.remote.address import Address
from wobdemo.runtimes.remote.rewarder_client import RewarderClient
from wobdemo.runtimes.remote.tracker import RemoteEpisode, Tracker
from wobdemo.runtimes.remote.vnc_client import ANSWER_SECONDS, VncClient

_FRESH_SECONDS = 0.3
_START_SECONDS = 120


class Unreachable(WobdemoError):
    """Nothing that speaks the protocol answers, at least not yet."""


class RemoteRuntime:
    runs_in_real_time = True

    def __init__(self, address: Address, password: str, fps: float = 12) -> None:
        self.address = address
        self.starts_episodes_itself = True
        self._fps = fps
        self._tracker = Tracker()
        self._taken: RemoteEpisode | None = None
        self._chosen: Task | None = None
        self._waiting_since: float | None = None
        self._unanswered: int | None = None
        self._reply: Message | None = None
        self._held: dict[int | None, Event] = {}
        self._frame: Frame | None = None
        with contextlib.ExitStack() as stack:
            try:
                self._vnc = VncClient(address.host, address.vnc_port, password)
                stack.callback(self._vnc.close)
                self._rewarder = RewarderClient(address, password)
            except WrongPassword:
                raise WobdemoError(
                    f"{address} refuses the password. Give the right one with --remote-password."
                ) from None
            except (OSError, EOFError, ProtocolError, UnicodeError) as error:
                raise Unreachable(
                    f"{address} cannot be reached: {_cause(error)}. Check the address, and that a"
                    " runtime such as `wobdemo serve` is running there."
                ) from None
            stack.callback(self._rewarder.close)
            if self._area.within(self._vnc.box) != self._area:
                raise WobdemoError(
                    f"{address} has too small a screen to be a world-of-bits runtime."
                )
            self._stack = stack.pop_all()

    @property
    def result(self) -> EpisodeResult | None:
        return self._taken.result if self._taken else None

    @property
    def _area(self) -> Box:
        """Where the task is on the screen. Only `wobdemo serve` reports a size."""
        return (self._taken.start.size if self._taken else MINIWOB_SIZE).on_screen

    def choose(self, task: Task) -> None:
        """Has the runtime load a task, which also shows what kind of runtime it is."""
        with self._connected():
            self._reset(task, EpisodeSetup(0))

    def begin(self, task: Task, setup: EpisodeSetup) -> EpisodeStart | None:
        with self._connected():
            if self._waiting_since is None:
                self._waiting_since = time.monotonic()
                self._release_held()
                if task != self._chosen or not self.starts_episodes_itself:
                    self._reset(task, setup)
            if not self._pump(lambda: self._is_fresh(task), 0.05):
                if time.monotonic() - self._waiting_since > _START_SECONDS:
                    raise WobdemoError(
                        f"{self.address} has begun no episode of {task.env_id} in {_START_SECONDS}"
                        " s. Check its log, and that it has this task."
                    )
                return None
            self._taken, self._waiting_since = self._tracker.latest, None
            self._vnc.catch_up()
        return self._taken.start if self._taken else None

    def advance(self, time_ms: int) -> int:
        running = self._taken
        assert running
        with self._connected():
            self._pump(lambda: running.result, running.began_at + time_ms / 1000 - time.monotonic())
        if running.result:
            return running.result.time_ms
        return max(time_ms, int((time.monotonic() - running.began_at) * 1000))

    def send(self, event: Event) -> None:
        if self.result:
            return
        if isinstance(event, PointerEvent):
            event = replace(event, x=event.x + self._area.x, y=event.y + self._area.y)
        self._held[event.key if isinstance(event, KeyEvent) else None] = event
        with self._connected():
            self._vnc.send(event)

    def frame(self) -> Frame:
        with self._connected():
            now = self._vnc.picture(self._area)
        if self._frame is None or not np.array_equal(now, self._frame):
            self._frame = now
        return self._frame

    def dom(self, aim: tuple[int, int] | None = None) -> Dom | None:
        if self.starts_episodes_itself or self._taken is None:
            return None
        if not self.result:
            with self._connected():
                dom = self._ask(rewarder.DOM, {"aim": aim}).body.get("dom")
            if not self.result:
                return json_values.mapping(dom) or None
        return self._taken.final_dom

    def close(self) -> None:
        self._stack.close()

    def _reset(self, task: Task, setup: EpisodeSetup) -> None:
        extra = {
            "data_mode": setup.data_mode,
            "time_limit_ms": setup.time_limit_ms,
            "size": setup.size,
        }
        body = {
            "env_id": task.env_id,
            "fps": round(self._fps) or 1,
            "seed": setup.seed,
            EXTRA: extra,
        }
        reply = self._ask("v0.env.reset", body, _START_SECONDS)
        if reply.method == "v0.reply.error":
            raise WobdemoError(f"{self.address} refuses {task.env_id}: {reply.body.get('message')}")
        self._chosen, self.starts_episodes_itself = task, EXTRA not in reply.body

    def _is_fresh(self, task: Task) -> bool:
        latest = self._tracker.latest
        if latest is None or latest is self._taken or latest.is_over:
            return False
        if not task_names.same_task(latest.env_id or task.name, task.name):
            return False
        return (
            not self.starts_episodes_itself or time.monotonic() - latest.began_at < _FRESH_SECONDS
        )

    def _release_held(self) -> None:
        while self._held:
            event = self._held.popitem()[1]
            if isinstance(event, KeyEvent) and event.down:
                self._vnc.send(replace(event, down=False))
            elif isinstance(event, PointerEvent) and event.buttonmask:
                self._vnc.send(replace(event, buttonmask=0))

    def _ask(
        self, method: str, body: dict[str, object], seconds: float = ANSWER_SECONDS
    ) -> Message:
        self._reply = None
        self._unanswered = self._rewarder.send(method, body, episode_id="0")
        self._pump(lambda: self._reply, seconds)
        if self._reply is None:
            raise TimeoutError(f"it has not answered for {seconds} s")
        return self._reply

    def _pump(self, done: Callable[[], object], seconds: float) -> bool:
        """Handles the messages that have come, and waits for more until `done` or time is up."""
        deadline = time.monotonic() + seconds
        while True:
            wait = 0 if done() else min(0.02, deadline - time.monotonic())
            try:
                arrival = self._rewarder.receive(wait)
            except EOFError:
                self._tracker.close_lone_text(force=True)  # An end that got through still counts.
                if done():
                    return True
                raise
            if arrival:
                self._handle(*arrival)
                continue
            self._tracker.close_lone_text()
            if done() or time.monotonic() >= deadline:
                return bool(done())

    def _handle(self, at: float, message: Message) -> None:
        if message.method == "v0.connection.close":
            raise ProtocolError(str(message.body.get("message")))
        if message.headers.get("parent_message_id", -1) == self._unanswered:
            self._reply = message
            if EXTRA in message.body:  # Our own runtime has dropped whatever was running.
                self._tracker.latest = None
        self._tracker.hear(at, message)
        taken = self._taken if self._waiting_since is None else None
        if taken and not taken.result and taken is not self._tracker.latest:
            raise ProtocolError("another client has reset the task")

    @contextlib.contextmanager
    def _connected(self) -> Iterator[None]:
        try:
            yield
        except (OSError, EOFError, ProtocolError) as error:
            with contextlib.suppress(OSError, EOFError, ProtocolError):
                self._pump(bool, 0)  # The reward may have come just before the picture was lost.
            raise RuntimeLost(
                f"The connection to {self.address} is lost: {_cause(error)}. Finished episodes are"
                " saved; start the runtime again, and record on."
            ) from None


def _cause(error: Exception) -> str:
    return "it closed the connection" if isinstance(error, EOFError) else cause_of(error)
