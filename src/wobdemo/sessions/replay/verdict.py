"""Decides whether a replay bears its recording out."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from wobdemo.core import tasks
from wobdemo.core.episode import Episode
from wobdemo.core.episode_info import EpisodeStart
from wobdemo.core.errors import RuntimeLost
from wobdemo.runtimes.browser.runtime import BrowserRuntime
from wobdemo.sessions.replay.rerun import Divergence, Pace, Rerun, Runner

# Through a network, input reached the task a little after the time at which it was stored.
_NETWORK_SLACK_MS = 500
_SURROUNDINGS = {
    "version": "wobdemo",
    "browser": "browser",
    "miniwob": "miniwob",
    "page_sha256": "page",
    "fonts": "fonts",
}


@dataclass(frozen=True)
class Verdict:
    episode: Episode
    status: Literal["match", "mismatch", "not replayable"]
    reason: str | None = None
    raw_reward: float | None = None
    same_final_dom: bool | None = None
    needed_real_time: bool = False
    parting: Divergence | None = None


def judge(
    runtime: Callable[[], BrowserRuntime],
    episode: Episode,
    pages: Sequence[Path] = (),
    watched: Pace | None = None,
) -> Verdict:
    """`runtime` is called only if the episode can be replayed, so that others need no browser."""
    task = _task_of(episode, pages)
    if isinstance(task, str):
        return Verdict(episode, "not replayable", task)
    rerun = _run(runtime(), episode, task, watched)
    fault = _fault(episode, rerun)
    # A page may lean on real frames after all. But no pace mends another start.
    again = fault is not None and _start_fault(episode, rerun) is None
    if again:
        rerun = _run(runtime(), episode, task, Pace())
        fault = _fault(episode, rerun)
    raw_reward = rerun.result.raw_reward if rerun.result else None
    if fault is None:
        return Verdict(episode, "match", None, raw_reward, rerun.same_final_dom, again)
    if changed := _changed_surroundings(episode.start, rerun.start):
        fault += f" (changed since the recording: {', '.join(changed)})"
    parting = rerun.parting
    if parting is None and rerun.last_frame is not None:
        parting = Divergence(round(episode.duration * 1000), "the result differs", rerun.last_frame)
    return Verdict(episode, "mismatch", fault, raw_reward, rerun.same_final_dom, False, parting)


def _task_of(episode: Episode, pages: Sequence[Path]) -> tasks.Task | str:
    """The task, or why the episode cannot be replayed."""
    opening = episode.start
    if opening.seed is None:
        return "it has no seed: 2017 and Stanford demonstrations and the original image keep none"
    if not episode.complete or episode.raw_reward is None:
        return "it has no reward to check, since it is incomplete or the reward was lost"
    if opening.page is None:
        return tasks.built_in().get(episode.task) or "the installed miniwob lacks its task"
    page = next((page for page in pages if page.stem == episode.task), Path(opening.page))
    if page.suffix.lower() not in (".html", ".htm") or not page.is_file():
        return f"its page {page} is missing; name a copy with --page"
    return tasks.Task(episode.task, page.resolve(), built_in=False)


def _run(runtime: BrowserRuntime, episode: Episode, task: tasks.Task, pace: Pace | None) -> Rerun:
    try:
        return Runner(runtime, pace).run(episode, task)
    except RuntimeLost:  # A crash says nothing about the episode. Two in a row end the work.
        return Runner(runtime, pace).run(episode, task)


def _start_fault(episode: Episode, rerun: Rerun) -> str | None:
    if rerun.start.instruction != episode.instruction:
        return f"its seed gives the instruction {rerun.start.instruction!r}"
    # With other fonts or another browser the layout may differ a little, and that is no fault.
    if not rerun.same_start and not _changed_surroundings(episode.start, rerun.start):
        return "its seed gives another page"
    return None


def _fault(episode: Episode, rerun: Rerun) -> str | None:
    if fault := _start_fault(episode, rerun):
        return fault
    if (ending := rerun.result) is None:
        return "the replay does not end"
    if not _close(ending.raw_reward, episode.raw_reward, 1e-9):
        return f"the raw reward is {_shown(ending.raw_reward)}, not {_shown(episode.raw_reward)}"
    slack_ms = _NETWORK_SLACK_MS if episode.start.remote else 0
    if abs(ending.time_ms - episode.duration * 1000) > slack_ms + 0.5:
        return f"it ends after {ending.time_ms / 1000} s, not {episode.duration} s"
    if not _close(
        ending.reward, episode.reward, slack_ms / (rerun.start.time_limit_ms or 1) + 1e-9
    ):
        return f"the reward is {_shown(ending.reward)}, not {_shown(episode.reward)}"
    return None


def _changed_surroundings(recorded: EpisodeStart, now: EpisodeStart) -> list[str]:
    return [
        name
        for key, name in _SURROUNDINGS.items()
        if getattr(recorded, key) not in (None, getattr(now, key))
    ]


def _close(one: float | None, other: float | None, slack: float) -> bool:
    return one is not None and other is not None and math.isclose(one, other, abs_tol=slack)


def _shown(reward: float | None) -> str:
    return "unknown" if reward is None else f"{reward:.6g}"
