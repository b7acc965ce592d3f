"""Which task and seed come next, and when a session has done enough."""

from __future__ import annotations

import secrets
from collections import Counter
from collections.abc import Iterable, Sequence

from wobdemo.core.episode import Episode
from wobdemo.core.episode_info import EpisodeSetup
from wobdemo.core.tasks import Task
from wobdemo.sessions.recorder import SavedEpisode


class Plan:
    def __init__(
        self,
        tasks: Sequence[Task],
        setup: EpisodeSetup,
        episodes: int | None = None,
        quota: int | None = None,
        earlier: Iterable[Episode] = (),
    ) -> None:
        """Each task's seeds count up from `setup.seed`. `earlier` episodes count toward `quota`."""
        self.tasks = list(tasks)
        self.results: list[SavedEpisode] = []
        self.kept = 0
        """How many results are complete and not discarded."""
        self._setup, self._episodes, self._quota = setup, episodes, quota
        self._turn = 0
        self._next_seed = {task.name: setup.seed for task in tasks}
        self._successes: Counter[str] = Counter()
        self._seeds_done: set[tuple[str, int | None]] = set()
        for episode in earlier:
            if episode.complete:
                self._successes[episode.task] += episode.outcome == "success"
                self._seeds_done.add((episode.task, episode.seed))

    @property
    def needs_successes(self) -> bool:
        return self._quota is not None and self._episodes is None

    @property
    def progress(self) -> tuple[int, int | None]:
        """How many episodes count so far, and how many are wanted."""
        if self._quota is None:
            return self.kept, self._episodes
        done = sum(min(self._quota, self._successes[name]) for name in self._next_seed)
        return done, self._quota * len(self._next_seed)

    @property
    def finished(self) -> bool:
        done, goal = self.progress
        enough_episodes = self._episodes is not None and self.kept >= self._episodes
        return enough_episodes or (goal is not None and done >= goal)

    def next_turn(self) -> tuple[Task, EpisodeSetup]:
        while True:
            task = self.tasks[self._turn % len(self.tasks)]
            self._turn += 1
            if self._quota is None or self._successes[task.name] < self._quota:
                break
        seed = self._next_seed[task.name]
        while (task.name, seed) in self._seeds_done:
            seed += 1
        self._next_seed[task.name] = seed + 1
        return task, self._setup._replace(seed=seed)

    def add(self, result: SavedEpisode) -> None:
        self.results.append(result)
        self._count(result, 1)

    def mark(self, number: int, discarded: bool) -> None:
        result = self.results[number]
        if result.discarded != discarded:
            result.mark(discarded)
            self._count(result, -1 if discarded else 1)

    def _count(self, result: SavedEpisode, change: int) -> None:
        if result.complete:
            self.kept += change
            self._successes[result.task] += change * (result.outcome == "success")


def random_seed() -> int:
    return secrets.randbelow(1 << 30)
