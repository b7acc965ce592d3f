"""Which task and seed come next, and when a session has done enough."""

from __future__ import annotations

import secrets
from collections import Counter
from collections.abc import Iterable, Sequence

from wobdemo.episode import Episode, Setup
from wobdemo.recording.recorder import Result
from wobdemo.tasks import Task


class Plan:
    def __init__(
        self,
        tasks: Sequence[Task],
        setup: Setup,
        episodes: int | None = None,
        quota: int | None = None,
        earlier: Iterable[Episode] = (),
    ) -> None:
        """Each task's seeds count up from `setup.seed`. `earlier` episodes count toward `quota`."""
        self.tasks = list(tasks)
        self.results: list[Result] = []
        self._setup, self._episodes, self._quota = setup, episodes, quota
        self._turn = 0
        self._next_seed = {task.name: setup.seed for task in tasks}
        self._earlier_successes: Counter[str] = Counter()
        self._seeds_done: set[tuple[str, int | None]] = set()
        for episode in earlier:
            if episode.complete:
                self._earlier_successes[episode.task] += episode.outcome == "success"
                self._seeds_done.add((episode.task, episode.seed))

    @property
    def needs_successes(self) -> bool:
        return self._quota is not None and self._episodes is None

    @property
    def kept(self) -> list[Result]:
        return [result for result in self.results if result.complete and not result.discarded]

    @property
    def progress(self) -> tuple[int, int | None]:
        """How many episodes count so far, and how many are wanted."""
        if self._quota is None:
            return len(self.kept), self._episodes
        successes = self._successes()
        names = {task.name for task in self.tasks}
        return sum(min(self._quota, successes[name]) for name in names), self._quota * len(names)

    @property
    def finished(self) -> bool:
        done, goal = self.progress
        enough_episodes = self._episodes is not None and len(self.kept) >= self._episodes
        return enough_episodes or (goal is not None and done >= goal)

    def next_turn(self) -> tuple[Task, Setup]:
        successes = self._successes()
        while True:
            task = self.tasks[self._turn % len(self.tasks)]
            self._turn += 1
            if self._quota is None or successes[task.name] < self._quota:
                break
        seed = self._next_seed[task.name]
        while (task.name, seed) in self._seeds_done:
            seed += 1
        self._next_seed[task.name] = seed + 1
        return task, self._setup._replace(seed=seed)

    def _successes(self) -> Counter[str]:
        now = Counter(result.task for result in self.kept if result.outcome == "success")
        return now + self._earlier_successes


def random_seed() -> int:
    return secrets.randbelow(1 << 30)
