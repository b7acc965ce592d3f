"""Finds the episodes in the rewarder's messages.

An episode runs from the first instruction after an end to the next end. Neither `episode_id` nor
`running` is used: resets raise the first in mid-task, and the second comes before the screen.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from wobdemo.core import json_values
from wobdemo.core.errors import warn
from wobdemo.protocols.rewarder import Signal, signal_of
from wobdemo.storage import text
from wobdemo.storage.fbs import layout
from wobdemo.storage.source_file import SourceFile

_WHOLE_NUMBERS = {
    "seed",
    "time_limit_ms",
    "epoch_ms",
    "key_frame",
    "dom_offset",
    "server_bytes",
    "server_crc32",
}


class Row(NamedTuple):
    timestamp: float
    signal: Signal | None
    """None for a damaged line, which may have been any message."""
    extra: dict[str, Any]


@dataclass
class Span:
    """One episode's place in its recording, in milliseconds from the start of server.fbs."""

    start_ms: float
    instruction: str | None
    env_id: str | None = None
    end_ms: float | None = None
    cut_ms: float | None = None
    """For an episode without an end: how far it is known to have gone on."""
    reward: float | None = None
    extra: dict[str, Any] = field(default_factory=dict)
    rewarded: bool = False


def read_rows(blob: SourceFile, start: float) -> list[Row]:
    """The rows that bear on a recording which began at `start`, up to any damage."""
    rows: list[Row] = []
    suspect = None
    for offset, row in _parsed_lines(blob):
        if isinstance(row, str):
            suspect = suspect or f"{blob.name}: the line at byte {offset} is damaged: {row}."
            if rows and rows[-1].timestamp >= start:
                rows.append(Row(rows[-1].timestamp, None, {}))
                break
            rows.clear()
        elif row.timestamp >= start:
            rows.append(row)
        elif not rows or rows[-1].timestamp < start:
            suspect = None  # The damage lay among stale lines.
            if row.signal and row.signal.kind != "task":
                rows = [row] if row.signal.kind == "instruction" else []
    if suspect:
        warn(f"{suspect} Episodes may be missing from there on. Mend or delete that line.")
    return rows


def _parsed_lines(blob: SourceFile) -> Iterator[tuple[int, Row | str]]:
    for offset, line in text.lines(blob):
        try:
            fields = json_values.parse_object(line)
            if "version" in fields and "message" not in fields:
                continue
            timestamp = json_values.number(fields.get("timestamp"))
            if timestamp is None or not isinstance(fields.get("message"), dict):
                raise ValueError('it lacks a "timestamp" or a "message"')
        except ValueError as error:
            # A killed recorder tore its last line, and the next one added its header to that.
            last = not line.endswith(("\n", "\r")) and len(line) < json_values.MAX_LINE_CHARACTERS
            if not (line.startswith(("{", "\0")) and (last or '{"version": 1' in line[1:])):
                yield offset, str(error)
            continue
        if signal := signal_of(fields["message"]):
            yield offset, _row(timestamp, signal, json_values.mapping(fields.get(layout.EXTRA)))


def _row(timestamp: float, signal: Signal, extra: dict[str, Any]) -> Row | str:
    """The row, or what is wrong with it. Tools that rewrite JSON may turn 7 into 7.0."""
    for key in _WHOLE_NUMBERS & extra.keys():
        value = json_values.number(extra[key])
        if value is None or not value.is_integer():
            return f'its "{key}" is no whole number'
        extra[key] = int(value)
    if extra.get("raw_reward") is not None and json_values.number(extra["raw_reward"]) is None:
        return 'its "raw_reward" is no number'
    return Row(timestamp, signal, extra)


def find_spans(rows: list[Row], start: float, limit_ms: float) -> list[Span]:
    spans: list[Span] = []
    env_id = None
    for row in rows:
        # Rounding gives back the whole milliseconds that seconds since 1970 cannot hold exactly.
        time_ms = round((row.timestamp - start) * 1000, 2)
        if time_ms > limit_ms:
            continue
        running = spans[-1] if spans and spans[-1].end_ms is None else None
        if row.signal is None:
            if running:
                running.cut_ms = time_ms
        elif row.signal.kind == "task":
            env_id = row.signal.text
        elif row.signal.kind == "instruction":
            if not running:
                spans.append(Span(time_ms, row.signal.text, env_id, extra=dict(row.extra)))
        else:
            if not spans:  # It began before the recording, under an instruction that is lost.
                spans.append(Span(-1, None))
            _end(spans[-1], time_ms, row.signal, row.extra)
    return spans


def _end(span: Span, time_ms: float, signal: Signal, extra: dict[str, Any]) -> None:
    """The text and the reward are one end. The reward's figure is the more exact."""
    if span.end_ms is None:
        span.end_ms, span.reward = max(time_ms, span.start_ms), signal.reward
    if signal.kind == "reward" and not span.rewarded:
        span.rewarded = True
        span.extra.update(extra)
        span.reward = span.reward if signal.reward is None else signal.reward
