"""Lists a file's one episode. Its DOMs, which are nearly all of it, are skipped unparsed."""

from __future__ import annotations

import posixpath
import re
from typing import Any

import msgspec

from wobdemo.core import json_values, tasks
from wobdemo.core.episode import Episode
from wobdemo.core.errors import WobdemoError
from wobdemo.core.screen import Area
from wobdemo.storage.marks import UserMarks
from wobdemo.storage.source_file import SourceFile
from wobdemo.storage.stanford.content import content_key, content_of
from wobdemo.storage.stanford.episode_reader import StanfordEpisodeReader

MAX_DURATION_MS = 24 * 3600_000


class _State(msgspec.Struct, gc=False):
    time: float


class _Summary(msgspec.Struct, rename="camel"):
    utterance: str | dict[str, Any] | None
    states: list[_State]
    reward: float | None = None
    raw_reward: float | None = None
    task_name: str | None = None


_decoder = msgspec.json.Decoder(_Summary)


def read_demonstration(
    blob: SourceFile, area: Area, user_marks: UserMarks, named: bool
) -> list[Episode]:
    """JSON of another kind is passed over, unless the user `named` this very file."""
    content = content_of(blob)
    try:
        summary = _summarise(content)
    except ValueError as error:
        if not named and _is_other_json(content, blob.name):
            return []
        raise WobdemoError(
            f"{blob.name}: this is no whole MiniWoB++ demonstration: {error}. Restore it from a"
            " copy, or move it away."
        ) from None
    said = summary.utterance
    instruction = json_values.string(said.get("utterance") if isinstance(said, dict) else said)
    task = _task(blob.name, json_values.string(summary.task_name))
    return [
        Episode(
            path=blob.name,
            index=0,
            task=task,
            instruction=instruction,
            seed=None,
            demonstrator=None,
            source="human",
            reward=json_values.number(summary.reward),
            raw_reward=json_values.number(summary.raw_reward),
            complete=bool(summary.states),  # Some files have a reward, and nothing that earned it.
            duration=round(max((state.time for state in summary.states), default=0) / 1000, 3),
            drawn=True,
            _reader=StanfordEpisodeReader(blob, area, task, instruction),
            discarded=0 in user_marks.discarded(lambda: content_key(content)),
        )
    ]


def _summarise(content: bytes) -> _Summary:
    try:
        summary = _decoder.decode(content)
    except (ValueError, RecursionError, msgspec.MsgspecError):
        # Python's own parser also takes byte-order marks, UTF-16, NaN and half surrogate pairs.
        try:
            summary = msgspec.convert(json_values.parse_object(content), _Summary)
        except msgspec.ValidationError as error:
            raise ValueError(error) from None
    if not all(0 <= state.time <= MAX_DURATION_MS for state in summary.states):
        raise ValueError("a state's time is negative, or over a day")
    return summary


def _is_other_json(content: bytes, name: str) -> bool:
    marks = b'"utterance"', b'"states"', b'"rawReward"', b'"taskName"'
    found = sum(mark in content or mark in content[:4096].replace(b"\0", b"") for mark in marks)
    try:
        json_values.parse_object(content)
    except ValueError:  # A demonstration that is cut short may not have got as far as any mark.
        return not found and _task(name, None) not in tasks.built_in()
    return found < 2


def _task(path: str, stored: str | None) -> str:
    """The corpus files each demonstration under its task; `taskName` is often missing or old."""
    folder, name = posixpath.split(path.replace("!", "/"))
    folder = posixpath.basename(folder)
    prefix = re.split(r"_|\.json", name)[0]
    if folder in tasks.built_in() or folder.startswith("flight."):
        return folder
    return stored or (prefix if prefix in tasks.built_in() else "unknown")
