"""From a path to its episodes."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator

from wobdemo.episode import Episode
from wobdemo.errors import UsageError, WobdemoError, cause_of, warn
from wobdemo.formats.discovery import Found, Search
from wobdemo.formats.marks import UserMarks
from wobdemo.formats.universe.reader import read_recording
from wobdemo.screen import Area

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
    user_marks = UserMarks()
    # A lone failure is the caller's error. Beside anything else it is a warning.
    held_back: WobdemoError | None = None
    count = 0
    for count, found in enumerate(_find(paths, may_be_empty), 1):
        if held_back:
            warn(str(held_back))
            held_back = None
        episodes = _read(found, area, user_marks)
        if not isinstance(episodes, WobdemoError):
            yield from (one for one in episodes if with_discarded or not one._discarded)
        elif count == 1 and not may_be_empty:
            held_back = episodes
        else:
            warn(str(episodes))
    if held_back:
        raise held_back


def _find(paths: Iterable[StrPath], may_be_empty: bool) -> Iterator[Found]:
    search = Search()
    for path in paths:
        repeats, empty = search.repeats, True
        for found in search.under(path):
            empty = False
            yield found
        if empty and search.repeats == repeats and not may_be_empty:
            yield WobdemoError(
                f"{path}: holds no recording. A recording is a folder with server.fbs and"
                " client.fbs; `wobdemo record` makes one."
            )


def _read(found: Found, area: Area, user_marks: UserMarks) -> list[Episode] | WobdemoError:
    if isinstance(found, WobdemoError):
        return found
    try:
        return read_recording(found.path, found.files, area, user_marks)
    except WobdemoError as error:
        return error
    except OSError as error:
        return WobdemoError(
            f"{error.filename or found.path}: cannot be read: {cause_of(error)}."
            " Check its permissions, or restore it from a copy."
        )
