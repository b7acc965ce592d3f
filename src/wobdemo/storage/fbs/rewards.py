"""Reads the rows of rewards.demo."""

from __future__ import annotations

from typing import Any, NamedTuple

from wobdemo.core import json_values
from wobdemo.protocols.rewarder import Signal, signal_of
from wobdemo.storage import text
from wobdemo.storage.fbs import layout
from wobdemo.storage.source_file import SourceFile

_WHOLE_NUMBERS = {
    "episode",
    "seed",
    "time_limit_ms",
    "epoch_ms",
    "start_ms",
    "end_ms",
    "key_frame",
    "dom_offset",
    "server_bytes",
    "server_crc32",
}


class Row(NamedTuple):
    """A message that bears on episodes."""

    timestamp: float
    signal: Signal
    extra: dict[str, Any]
    """What our own writer added."""
    headers: dict[str, Any]
    fps: float | None = None


class BadLine(NamedTuple):
    """A damaged line, which may have been any message."""

    offset: int
    cause: str

    def describe(self, file: SourceFile) -> str:
        return f"{file.name}: the line at byte {self.offset} is damaged: {self.cause}."


class RewardLog(NamedTuple):
    """The content of rewards.demo."""

    lines: list[Row | BadLine]
    torn: bool = False
    """True if the file ends in the middle of a line."""

    @property
    def rows(self) -> list[Row]:
        return [line for line in self.lines if isinstance(line, Row)]


def read_log(file: SourceFile) -> RewardLog:
    lines: list[Row | BadLine] = []
    torn = False
    for offset, line in text.lines(file):
        try:
            fields = json_values.parse_object(line)
        except ValueError as error:
            # A killed recorder tore its last line. The next one may have added its header to that.
            unended = not line.endswith(("\n", "\r"))
            torn = unended and len(line) < json_values.MAX_LINE_CHARACTERS
            if not (line.startswith(("{", "\0")) and (torn or '{"version": 1' in line[1:])):
                lines.append(BadLine(offset, str(error)))
            continue
        try:
            row = _row_of(fields)
        except ValueError as error:
            lines.append(BadLine(offset, str(error)))
            continue
        if row:
            lines.append(row)
    return RewardLog(lines, torn)


def _row_of(fields: dict[str, Any]) -> Row | None:
    """None for a row that says nothing about episodes. Raises ValueError for a damaged one."""
    if "version" in fields and "message" not in fields:
        return None
    timestamp, message = json_values.number(fields.get("timestamp")), fields.get("message")
    if timestamp is None or not isinstance(message, dict):
        raise ValueError('it lacks a "timestamp" or a "message"')
    extra = _checked_extra(fields) if layout.EXTRA in fields else {}
    signal = signal_of(message)
    if extra and message.get("method") == layout.CLOSE_METHOD:
        signal = Signal("close")
    if signal is None:
        return None
    fps = json_values.number(json_values.mapping(message.get("body")).get("fps"))
    return Row(timestamp, signal, extra, json_values.mapping(message.get("headers")), fps)


def _checked_extra(fields: dict[str, Any]) -> dict[str, Any]:
    extra: dict[str, Any] = json_values.normalized(json_values.mapping(fields[layout.EXTRA]))
    for key in sorted(_WHOLE_NUMBERS & extra.keys()):
        if type(extra[key]) is not int or json_values.number(extra[key]) is None:
            raise ValueError(f'its "{key}" is not a whole number')
    if extra.get("raw_reward") is not None and json_values.number(extra["raw_reward"]) is None:
        raise ValueError('its "raw_reward" is not a number')
    if "crc32" in extra and extra["crc32"] != row_checksum(fields):
        raise ValueError("it does not match its checksum")
    return extra


def row_checksum(row: dict[str, Any]) -> int:
    """The checksum of a whole row of ours, apart from the key that holds the checksum."""
    extra = {key: value for key, value in row[layout.EXTRA].items() if key != "crc32"}
    return json_values.checksum({**row, layout.EXTRA: extra})
