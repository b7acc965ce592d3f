"""Follows episodes in the rewarder's live messages, by the rule that finds them in recordings."""

from __future__ import annotations

import time
from dataclasses import dataclass

from wobdemo.core import json_values
from wobdemo.core.dom import Dom
from wobdemo.core.episode_info import EpisodeResult, EpisodeStart
from wobdemo.protocols.rewarder import Message, Signal, signal_of
from wobdemo.protocols.rfb.wire import ProtocolError

_REWARD_FOLLOWS_SECONDS = 0.25


@dataclass
class RemoteEpisode:
    """An episode on the remote runtime. `began_at` is a monotonic time."""

    start: EpisodeStart
    began_at: float
    env_id: str | None
    announced: EpisodeResult | None = None
    """The result that the "done!" text gave. A message with the reward may still follow."""
    result: EpisodeResult | None = None
    final_dom: Dom | None = None

    @property
    def is_over(self) -> bool:
        return bool(self.announced or self.result)


class Tracker:
    """Keeps `latest`, the episode that began last."""

    def __init__(self) -> None:
        self.latest: RemoteEpisode | None = None
        self._env_id: str | None = None

    def handle(self, at: float, message: Message) -> None:
        """Takes in a message that arrived at the monotonic time `at`."""
        signal = signal_of({"method": message.method, "body": message.body})
        if signal is None:
            return
        if signal.kind == "task":
            self._env_id = signal.text
        elif signal.kind == "instruction":
            self.end_without_reward(force=True)
            running = self.latest and not self.latest.result and self.latest.env_id == self._env_id
            if message.extra or not running:  # The 2017 runtime repeats an instruction.
                start = EpisodeStart.from_json(signal.text, {**message.extra, "remote": True})
                self.latest = RemoteEpisode(start, at, self._env_id)
        elif self.latest and not self.latest.result:
            _end(self.latest, at, signal, message)

    def end_without_reward(self, force: bool = False) -> None:
        """Ends an episode whose "done!" text has had no reward after it for a while, or at once."""
        episode = self.latest
        if episode and episode.announced and not episode.result:
            waited = time.monotonic() - episode.began_at - episode.announced.time_ms / 1000
            if force or waited > _REWARD_FOLLOWS_SECONDS:
                episode.result = episode.announced


def _end(episode: RemoteEpisode, at: float, signal: Signal, message: Message) -> None:
    if message.extra.get("lost"):
        raise ProtocolError("its browser has crashed")
    result = episode.announced or EpisodeResult(int((at - episode.began_at) * 1000), signal.reward)
    if signal.kind == "done text":
        episode.announced = result
        return
    reward = result.reward if signal.reward is None else signal.reward
    raw_reward = json_values.number(message.extra.get("raw_reward"))
    timed_out = message.extra.get("timed_out") is True
    episode.result = result._replace(reward=reward, raw_reward=raw_reward, timed_out=timed_out)
    episode.final_dom = json_values.mapping(message.extra.get("dom")) or None
