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
    start: EpisodeStart
    began_at: float
    env_id: str | None
    announced: EpisodeResult | None = None
    """The end by the "done!" text alone, while the reward may still follow."""
    result: EpisodeResult | None = None
    final_dom: Dom | None = None

    @property
    def is_over(self) -> bool:
        return bool(self.announced or self.result)


class Tracker:
    def __init__(self) -> None:
        self.latest: RemoteEpisode | None = None
        self._env_id: str | None = None

    def hear(self, at: float, message: Message) -> None:
        signal = signal_of({"method": message.method, "body": message.body})
        if signal is None:
            return
        if signal.kind == "task":
            self._env_id = signal.text
        elif signal.kind == "instruction":
            self.close_lone_text(force=True)
            running = self.latest and not self.latest.result and self.latest.env_id == self._env_id
            if message.extra or not running:  # Else it is the old runtime, repeating itself.
                opening = EpisodeStart.from_json(signal.text, {**message.extra, "remote": True})
                self.latest = RemoteEpisode(opening, at, self._env_id)
        elif self.latest and not self.latest.result:
            _end(self.latest, at, signal, message)

    def close_lone_text(self, force: bool = False) -> None:
        """A "done!" that no reward follows is an end all the same."""
        episode = self.latest
        if episode and episode.announced and not episode.result:
            waited = time.monotonic() - episode.began_at - episode.announced.time_ms / 1000
            if force or waited > _REWARD_FOLLOWS_SECONDS:
                episode.result = episode.announced


def _end(episode: RemoteEpisode, at: float, signal: Signal, message: Message) -> None:
    if message.extra.get("lost"):
        raise ProtocolError("its browser has crashed")
    ending = episode.announced or EpisodeResult(int((at - episode.began_at) * 1000), signal.reward)
    if signal.kind == "done text":
        episode.announced = ending
        return
    reward = ending.reward if signal.reward is None else signal.reward
    raw_reward = json_values.number(message.extra.get("raw_reward"))
    episode.result = ending._replace(reward=reward, raw_reward=raw_reward)
    episode.final_dom = json_values.mapping(message.extra.get("dom")) or None
