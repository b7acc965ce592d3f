"""Finds the episodes in the rewarder's messages, by the rule that fits the 2017 recordings.

An episode runs from the first instruction after an end to the next end. Neither `episode_id` nor
`running` is used: resets raise the first in mid-task, and the second comes before the screen.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from wobdemo.core.errors import warn
from wobdemo.storage.fbs.blocks import Position
from wobdemo.storage.fbs.checksums import Part
from wobdemo.storage.fbs.damage import Damage
from wobdemo.storage.fbs.rewards import BadLine, RewardLog, Row
from wobdemo.storage.source_file import SourceFile


@dataclass
class Span:
    """One episode's place in its recording. Times are milliseconds from the start of server.fbs."""

    index: int
    start_ms: float
    """Below 0 if it began before the recording."""
    instruction: str | None
    env_id: str | None = None
    fps: float | None = None
    end_ms: float | None = None
    cut_ms: float | None = None
    """For an episode without an end: how far it is known to have gone on."""
    reward: float | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    """What our writer added to its rows."""
    rows: list[Row] = field(default_factory=list)
    """The rows of its instruction and its end."""
    key_frame: Position | None = None
    """Where our writer stored the whole task, so that nothing from before is needed."""
    parts: dict[str, Part] = field(default_factory=dict)
    """Where it lies in each file, as far as that is known."""
    damage: dict[str, Damage] = field(default_factory=dict)
    """What is wrong with it, by file."""


def relevant_lines(log: RewardLog, file: SourceFile, start: float) -> list[Row | BadLine]:
    """The rows that bear on a recording which began at `start`, up to and with any damage."""
    rows: list[Row] = []
    bad: BadLine | None = None
    last: list[BadLine] = []
    for line in log.lines:
        begun = bool(rows) and rows[-1].timestamp >= start
        if isinstance(line, BadLine):
            bad = bad or line
            if begun:
                last.append(line)
                break
            rows.clear()
        elif line.timestamp >= start:
            rows.append(line)
        elif not begun:
            bad = None  # The damage lay among stale lines.
            if line.signal.kind != "task":
                rows = [line] if line.signal.kind == "instruction" else []
    if bad:
        warn(f"{bad.describe(file)} Episodes may be missing from there on. Fix or delete the line.")
    return [*rows, *last]


def find_spans(lines: list[Row | BadLine], start: float, limit_ms: float) -> list[Span]:
    """The episodes in the rows that are not later than `limit_ms`."""
    spans: list[Span] = []
    env_id = fps = None
    time_ms = 0.0
    for row in lines:
        if isinstance(row, Row):
            # Rounding gives back the milliseconds that seconds since 1970 cannot hold exactly.
            time_ms = round((row.timestamp - start) * 1000, 2)
        if time_ms > limit_ms:
            continue
        running = spans[-1] if spans and spans[-1].end_ms is None else None
        if isinstance(row, BadLine):
            if running:
                running.cut_ms = time_ms
        elif row.signal.kind == "task":
            env_id, fps = row.signal.text, row.fps
        elif row.signal.kind == "instruction":
            if not running:
                spans.append(Span(len(spans), time_ms, row.signal.text, env_id, fps))
                spans[-1].extra.update(row.extra)
                spans[-1].rows.append(row)
        elif row.signal.kind != "close":
            if not spans:  # It began before the recording, under an instruction that is lost.
                spans.append(Span(0, -1, None))
            _end(spans[-1], time_ms, row)
    return spans


def _end(span: Span, time_ms: float, row: Row) -> None:
    """The text and the reward are one end. The reward's figure is the more exact."""
    signal = row.signal
    if any(earlier.signal.kind == signal.kind for earlier in span.rows):
        return
    span.rows.append(row)
    if span.end_ms is None:
        span.end_ms, span.reward = max(time_ms, span.start_ms), signal.reward
    if signal.kind == "reward":
        span.extra.update(row.extra)
        if signal.reward is not None:
            span.reward = signal.reward
