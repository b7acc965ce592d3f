"""From a path to its episodes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

from wobdemo.core.episode import Episode
from wobdemo.core.errors import UsageError, WobdemoError, cause_of, warn
from wobdemo.core.screen import Area
from wobdemo.storage.discovery import Found, JsonFile, Search
from wobdemo.storage.fbs.listing import read_recording
from wobdemo.storage.marks import UserMarks

StrPath = str | os.PathLike[str]


def load(path: StrPath, area: Area = "task") -> list[Episode]:
    """Every episode under `path` but the discarded ones. Pixels are read on demand.

    `path` is a recording, a file in one, a folder with recordings at any depth, or an archive.
    `area` is "task" for the 160x210 page, or "screen" for all of Universe's 1024x768 screen.
    What cannot be read gives a RecordingWarning, or a WobdemoError if nothing else can be.
    """
    return list(iterate([path], area))


def iterate(
    paths: Iterable[StrPath],
    area: Area = "task",
    with_discarded: bool = False,
    may_be_empty: bool = False,
) -> Iterator[Episode]:
    if area not in ("task", "screen"):
        raise UsageError(f'area must be "task" or "screen", not {area!r}.')
    # A lone failure is the caller's error. Beside anything else it is a warning.
    held_back: WobdemoError | None = None
    for count, episodes in enumerate(_read_all(paths, area, may_be_empty), 1):
        if held_back:
            warn(str(held_back))
            held_back = None
        if not isinstance(episodes, WobdemoError):
            yield from (one for one in episodes if with_discarded or not one.discarded)
        elif count == 1 and not may_be_empty:
            held_back = episodes
        else:
            warn(str(episodes))
    if held_back:
        raise held_back


def _read_all(
    paths: Iterable[StrPath], area: Area, may_be_empty: bool
) -> Iterator[list[Episode] | WobdemoError]:
    search, user_marks = Search(), UserMarks()
    for path in paths:
        repeats, empty = search.repeats, True
        for found in search.under(path):
            if read := _read(found, area, user_marks):
                empty = False
                yield read
        if empty and search.repeats == repeats and not may_be_empty:
            yield WobdemoError(
                f"{path}: holds no recording. A recording is a folder with server.fbs and"
                " client.fbs, as `wobdemo record` makes, or a Stanford .json or .json.gz."
            )


def _read(found: Found, area: Area, user_marks: UserMarks) -> list[Episode] | WobdemoError:
    if isinstance(found, WobdemoError):
        return found
    try:
        if isinstance(found, JsonFile):
            from wobdemo.storage.stanford.listing import read_demonstration

            return read_demonstration(found.blob, area, user_marks, found.named)
        return read_recording(found.path, found.files, area, user_marks)
    except WobdemoError as error:
        return error
    except OSError as error:
        name = found.blob.name if isinstance(found, JsonFile) else found.path
        return WobdemoError(
            f"{error.filename or name}: cannot be read: {cause_of(error)}."
            " Check its permissions, or restore it from a copy."
        )
