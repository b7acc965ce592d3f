"""The one set of filters that all reading commands share."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from wobdemo.core import task_names, tasks
from wobdemo.core.episode import Episode
from wobdemo.core.errors import UsageError


@dataclass(frozen=True)
class Filters:
    """An empty field lets everything through."""

    tasks: tuple[str, ...] = ()
    outcomes: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    demonstrators: tuple[str, ...] = ()
    indices: tuple[range, ...] = ()
    min_reward: float | None = None

    def apply(self, episodes: Iterable[Episode]) -> Iterator[Episode]:
        return filter(self.accept, self.checking_tasks(episodes))

    def checking_tasks(self, episodes: Iterable[Episode]) -> Iterator[Episode]:
        """Lets all through, and at the end tells a mistyped task from one that is merely absent."""
        names = set()
        for episode in episodes:
            names.add(episode.task)
            yield episode
        for wanted in self.tasks:
            if not any(task_names.same_task(wanted, name) for name in names):
                tasks.resolve(wanted)

    def accept(self, episode: Episode) -> bool:
        reward = episode.reward if episode.raw_reward is None else episode.raw_reward
        return (
            (not self.tasks or any(task_names.same_task(name, episode.task) for name in self.tasks))
            and (not self.outcomes or episode.outcome in self.outcomes)
            and (not self.sources or episode.source in self.sources)
            and (not self.demonstrators or episode.demonstrator in self.demonstrators)
            and (not self.indices or any(episode.index in span for span in self.indices))
            and (self.min_reward is None or (reward is not None and reward >= self.min_reward))
        )


def parse_indices(text: str) -> tuple[range, ...]:
    """The ranges in a list such as "3,5-9"."""
    spans = []
    for part in text.split(","):
        match = re.fullmatch(r"\s*(\d{1,12})\s*(?:-\s*(\d{1,12})\s*)?", part)
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else None
        if not span:
            raise UsageError(f"{part!r} is no episode number or rising range. Write it like 3,5-9.")
        spans.append(span)
    return tuple(spans)
