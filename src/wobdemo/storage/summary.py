"""Totals for each task and demonstrator."""

from __future__ import annotations

import statistics
from array import array
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from wobdemo.core.episode import Episode


@dataclass
class _Totals:
    episodes: int = 0
    judged: int = 0
    successes: int = 0
    stored_bytes: int = 0
    durations: array[float] = field(default_factory=lambda: array("d"))


def summarise(episodes: Iterable[Episode]) -> list[dict[str, Any]]:
    """The rate and the median count complete episodes only, and the rate no lost rewards."""
    groups: dict[tuple[str, str, str], _Totals] = defaultdict(_Totals)
    for episode in episodes:
        totals = groups[episode.task, episode.demonstrator or "", episode.source]
        totals.episodes += 1
        totals.stored_bytes += episode.stored_bytes
        if episode.complete:
            totals.durations.append(episode.duration)
            totals.judged += episode.outcome != "unknown"
            totals.successes += episode.outcome == "success"
    return [
        {
            "task": task,
            "demonstrator": demonstrator or None,
            "source": source,
            "episodes": totals.episodes,
            "successes": totals.successes,
            "success_rate": totals.successes / totals.judged if totals.judged else None,
            "median_duration": statistics.median(totals.durations) if totals.durations else None,
            "bytes": totals.stored_bytes,
        }
        for (task, demonstrator, source), totals in sorted(groups.items())
    ]
