"""Runs episodes in real time for whoever connects, as the world-of-bits container did."""

from __future__ import annotations

import functools
import time
from collections.abc import Callable
from typing import Any

from wobdemo.core import tasks
from wobdemo.core.episode_info import EpisodeResult, EpisodeSetup, outcome_of
from wobdemo.core.errors import RuntimeLost, UsageError
from wobdemo.core.screen import TASK
from wobdemo.core.tasks import Task
from wobdemo.protocols import rewarder
from wobdemo.protocols.rewarder import EXTRA, Message
from wobdemo.runtimes import Runtime
from wobdemo.servers.world_of_bits.clients import RewarderConnection
from wobdemo.sessions.episode_run import EpisodeRun
from wobdemo.sessions.live.controls import Hands
from wobdemo.sessions.live.display import Client, Command, LastResult, LiveDisplay, View
from wobdemo.sessions.live.episode import LiveEpisode
from wobdemo.sessions.plan import random_seed

_GAP_SECONDS = 0.5
_FPS = 60


class Host:
    """Episodes follow one another by themselves, except for our own client, which asks for each."""

    def __init__(
        self, runtime: Runtime, stage: LiveDisplay, task: Task | None, report: Callable[[str], None]
    ) -> None:
        self._stopping = False
        self._runtime, self._stage, self._task, self._report = runtime, stage, task, report
        self._setup = EpisodeSetup(random_seed())
        self._seats: dict[Client, Hands] = {}
        self._clients: set[RewarderConnection] = set()
        self._pacesetter: RewarderConnection | None = None
        self._reset = False
        self._take: EpisodeRun | None = None
        self._episode_id = 0
        self._next_at = 0.0

    def stop(self) -> None:
        self._stopping = True

    def hear(self, client: RewarderConnection, news: Message | bool) -> None:
        """May be called from any thread."""
        action = functools.partial(self._hear, client, news)
        self._stage.post(Client(), Command("call", action=action))

    def run(self) -> None:
        self._stage.publish(phase="between", notice="Waiting for a client to choose a task.")
        while not self._stopping:
            due = self._pacesetter is None and time.monotonic() >= self._next_at
            if self._task and (self._reset or (due and (self._seats or self._clients))):
                self._run_episode(self._task)
            elif (post := self._stage.next_post(0.02)) and isinstance(post.content, Command):
                self._obey(post.seat, post.content)
            elif post and not isinstance(post.content, View | Command):
                self._seats[post.seat].follow(post.content)

    def _run_episode(self, task: Task) -> None:
        self._reset = False
        setup, self._setup = self._setup, self._setup._replace(seed=self._setup.seed + 1)
        opening = self._runtime.begin(task, setup)
        assert opening
        take = self._take = EpisodeRun(self._runtime, task, opening)
        ending = None
        try:
            live = LiveEpisode(self._stage, self._seats, take, unattended=True)
            live.show()
            for client in self._clients:
                self._introduce(client)
            live.run(lambda: self._stopping or self._reset, self._obey)
            ending = take.result
        except RuntimeLost as error:
            self._report(f"{error} A new one is being started.")
            body = {"reward": 0.0, "done": True, "info": {}, EXTRA: {"lost": True}}
            self._broadcast("v0.env.reward", body)
        if ending and not self._reset:
            self._announce_end(take, ending)
        self._take, self._next_at = None, time.monotonic() + _GAP_SECONDS
        self._stage.publish(phase="between", frame=None, controller=None)
        if not self._reset:
            self._next_episode_id()

    def _announce_end(self, take: EpisodeRun, ending: EpisodeResult) -> None:
        extra = {"raw_reward": ending.raw_reward, "dom": take.dom()}
        self._broadcast("v0.env.text", {"text": {"info": f"done! reward={ending.reward or 0:.2f}"}})
        body = {"reward": ending.reward or 0.0, "done": True, "info": {}, EXTRA: extra}
        self._broadcast("v0.env.reward", body)
        outcome = outcome_of(take.task.name, ending.reward, ending.raw_reward)
        done = self._stage.view.done
        self._stage.publish(done=done + 1, last=LastResult(done, ending.reward, outcome))

    def _obey(self, seat: Client, command: Command) -> None:
        if command.name == "join":
            self._seats[seat] = Hands()
        elif command.name == "leave":
            del self._seats[seat]
        elif command.action:
            command.action()

    def _hear(self, client: RewarderConnection, news: Message | bool) -> None:
        if news is True:
            self._clients.add(client)
            self._introduce(client)
        elif news is False:
            self._clients.discard(client)
            self._pacesetter = None if self._pacesetter is client else self._pacesetter
        elif news.method == rewarder.DOM:
            dom = self._take.dom(_aim_in(news)) if self._take else None
            client.reply(news, rewarder.DOM_REPLY, {"dom": dom})
        elif news.method == "v0.env.reset":
            try:
                self._accept_reset(client, news)
            except UsageError as error:
                client.reply(news, "v0.reply.error", {"message": str(error)})

    def _accept_reset(self, client: RewarderConnection, request: Message) -> None:
        if client.observer:
            raise UsageError("An observer cannot reset. Connect without openai-observer.")
        # Never a path: a client must not make us open this machine's files.
        self._task = tasks.by_name(str(request.body.get("env_id") or ""))
        self._setup = _setup_from(request)
        self._pacesetter = client if EXTRA in request.body else None
        self._reset = True
        self._next_episode_id()
        client.reply(request, "v0.reply.env.reset", {EXTRA: {}}, episode_id=str(self._episode_id))

    def _next_episode_id(self) -> None:
        self._episode_id += 1
        self._broadcast("v0.env.describe", self._description("resetting"))

    def _introduce(self, client: RewarderConnection) -> None:
        take, episode_id = None if self._reset else self._take, str(self._episode_id)
        state = "running" if take else "resetting" if self._task else "waiting"
        client.send("v0.env.describe", self._description(state), episode_id=episode_id)
        if take:
            body = {
                "text": {"instruction": take.start.instruction},
                EXTRA: take.start.to_json(),
            }
            client.send("v0.env.text", body, episode_id=episode_id)

    def _description(self, state: str) -> dict[str, Any]:
        return {"env_id": self._task and self._task.env_id, "env_state": state, "fps": _FPS}

    def _broadcast(self, method: str, body: dict[str, Any]) -> None:
        for client in self._clients:
            client.send(method, body, episode_id=str(self._episode_id))


def _aim_in(request: Message) -> tuple[int, int] | None:
    match request.body.get("aim"):
        case [int(x), int(y)]:
            return TASK.clamp(x, y)
    return None


def _setup_from(request: Message) -> EpisodeSetup:
    seed, limit = request.body.get("seed"), request.extra.get("time_limit_ms")
    if seed is not None and not (type(seed) is int and 0 <= seed < 1 << 53):
        raise UsageError(f"The seed must be a whole number from 0 to 2**53, not {seed!r}.")
    return EpisodeSetup(
        random_seed() if seed is None else seed,
        "test" if request.extra.get("data_mode") == "test" else "train",
        limit if type(limit) is int and 0 < limit < 1 << 31 else None,
    )
