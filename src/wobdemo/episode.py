"""One attempt at one task, whatever format it was stored in."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

from wobdemo import task_names
from wobdemo.errors import UsageError
from wobdemo.events import Event

if TYPE_CHECKING:
    from wobdemo.dom import Dom
    from wobdemo.gestures.gesture import Gesture
    from wobdemo.screen import Frame

Outcome = Literal["success", "partial", "failure", "unknown"]
Source = Literal["human", "scripted", "agent"]

DEFAULT_EPOCH_MS = 1_483_272_000_000  # 2017-01-01 12:00 UTC: one seed is one picture on any day.


class Setup(NamedTuple):
    """Everything that decides how an episode begins."""

    seed: int
    data_mode: str = "train"
    time_limit_ms: int | None = None
    epoch_ms: int = DEFAULT_EPOCH_MS


class Opening(NamedTuple):
    """What a runtime reports as an episode begins. None stands for what it does not tell."""

    instruction: str | None
    seed: int | None = None
    data_mode: str | None = None
    time_limit_ms: int | None = None
    epoch_ms: int | None = None
    version: str | None = None
    """Of wobdemo, whose scripts ran in the page."""
    miniwob: str | None = None
    browser: str | None = None
    page: str | None = None
    """The path of the user's own page; None for a built-in task."""
    page_sha256: str | None = None
    fonts: str | None = None
    """The widths of a sample text, which tell whether two machines lay pages out alike."""
    remote: bool | None = None
    """True if input went through a network, and so reached the task a little after its time."""

    def to_json(self) -> dict[str, Any]:
        return {key: value for key, value in self._asdict().items() if value is not None}

    @classmethod
    def from_json(cls, instruction: str | None, stored: dict[str, Any]) -> Opening:
        known = {
            name: stored[name]
            for name, kind in _OPENING_TYPES.items()
            if type(stored.get(name)) is kind
        }
        return cls(instruction, **known)


_OPENING_TYPES = {
    **dict.fromkeys(["seed", "time_limit_ms", "epoch_ms"], int),
    **dict.fromkeys(
        ["data_mode", "version", "miniwob", "browser", "page", "page_sha256", "fonts"], str
    ),
    "remote": bool,
}


class Ending(NamedTuple):
    time_ms: int
    reward: float | None
    raw_reward: float | None = None
    timed_out: bool = False


def outcome_of(task: str, reward: float | None, raw_reward: float | None) -> Outcome:
    if raw_reward is not None:
        # Some pages sum thirds, and so reach 1 only to within rounding.
        if raw_reward >= task_names.success_threshold(task) - 1e-9:
            return "success"
        return "partial" if raw_reward > 0 else "failure"
    if reward is None:
        return "unknown"
    return "success" if reward > 0 else "failure"


class Track(Protocol):
    """An episode's bulky parts, read on demand. Times are milliseconds from its start."""

    @property
    def opening(self) -> Opening: ...

    @property
    def stored_bytes(self) -> int: ...

    def events(self) -> list[tuple[float, Event]]: ...

    def frames_at(self, times: Iterable[float]) -> Iterator[Frame]:
        """The screen at each of these rising times; it stops early, with a warning, at damage.

        While nothing changes, the same array comes again. Callers must not write to it.
        """

    def doms(self) -> list[tuple[float, Dom]]:
        """The DOM at the start, before each press or key, and at the end; empty if unknown."""

    def gestures_without_events(self) -> list[Gesture]:
        """What the format tells of, but too vaguely to give as events."""

    def mark_discarded(self, discarded: bool) -> None: ...


@dataclass(frozen=True, kw_only=True)
class Episode:
    """One attempt at one task. Its pixels and input stay on disk until they are asked for."""

    path: str
    index: int
    task: str
    instruction: str | None
    seed: int | None
    demonstrator: str | None
    source: Source
    reward: float | None
    raw_reward: float | None
    complete: bool
    duration: float
    drawn: bool = False
    """True if its frames are no screenshots, but are drawn from the DOM."""
    _track: Track = field(repr=False, compare=False)
    _discarded: bool = field(default=False, repr=False, compare=False)

    @property
    def outcome(self) -> Outcome:
        return outcome_of(self.task, self.reward, self.raw_reward)

    def events(self) -> list[tuple[float, Event]]:
        """All input, each event with its time in seconds from the start. Reads no pixels."""
        return [(time / 1000, event) for time, event in self._track.events()]

    def steps(self, fps: float = 12) -> Iterator[tuple[Frame, list[Event]]]:
        """The screen at every 1/fps seconds, each with what was done while it showed."""
        if not 0 < fps < math.inf:
            raise UsageError(f"fps must be a number above 0, not {fps}.")
        return ((frame.copy(), actions) for frame, actions in shared_steps(self, fps))

    def gestures(self) -> list[Gesture]:
        """Clicks, drags, typed text and so on, each with the frame from just before it."""
        gestures = bare_gestures(self)
        frames = self._track.frames_at(round(gesture.time * 1000, 2) for gesture in gestures)
        pairs = zip(frames, gestures, strict=False)  # Frames end early at damage.
        return [replace(gesture, frame=frame.copy()) for frame, gesture in pairs]


def bare_gestures(episode: Episode) -> list[Gesture]:
    """The gestures without their frames."""
    from wobdemo.gestures.recognition import recognise

    track = episode._track
    found = recognise(track.events(), [dom for _, dom in track.doms()])
    return sorted(found + track.gestures_without_events(), key=lambda gesture: gesture.time)


def step_count(episode: Episode, fps: float) -> int:
    return max(1, math.ceil(episode.duration * fps - 1e-6))


def step_times(episode: Episode, fps: float) -> Iterator[float]:
    return (step * 1000 / fps for step in range(step_count(episode, fps)))


def shared_steps(episode: Episode, fps: float) -> Iterator[tuple[Frame, list[Event]]]:
    """Like `Episode.steps`, but an unchanged frame is the same array again, not to be written."""
    count = step_count(episode, fps)
    events = episode._track.events()
    taken = 0
    frames = episode._track.frames_at(step_times(episode, fps))
    for step, frame in enumerate(frames, 1):
        until = step * 1000 / fps if step < count else math.inf
        first = taken
        while taken < len(events) and events[taken][0] < until:
            taken += 1
        yield frame, [event for _, event in events[first:taken]]


def describe(episode: Episode) -> dict[str, Any]:
    """The public attributes, as `ls --json` prints them."""
    return {name: getattr(episode, name) for name in _ATTRIBUTES}


_ATTRIBUTES = (
    "path", "index", "task", "instruction", "seed", "demonstrator", "source",
    "reward", "raw_reward", "outcome", "complete", "duration",
)  # fmt: skip
