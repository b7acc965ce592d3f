"""Which episodes are discarded. Marks are only ever appended, and the latest one holds."""

from __future__ import annotations

import contextlib
import functools
import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

from wobdemo.core import json_values
from wobdemo.core.errors import WobdemoError, cause_of, warn
from wobdemo.storage import text
from wobdemo.storage.fbs.layout import MARKS
from wobdemo.storage.source_file import SourceFile

_Row = dict[str, Any]


def user_file() -> str:
    """Holds the marks of what cannot be written to. No release may move it, or they are lost."""
    usual = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/share"
    folder = os.environ.get("XDG_DATA_HOME", "").strip() or os.path.expanduser(usual)
    return os.path.join(folder, "wobdemo", MARKS)


class UserMarks:
    """The user's marks as they stood when first asked for."""

    @functools.cached_property
    def _by_key(self) -> dict[str | None, list[_Row]]:
        by_key: dict[str | None, list[_Row]] = {}
        if os.path.isfile(user_file()):
            for row in _rows(SourceFile.of_file(user_file())):
                by_key.setdefault(json_values.string(row.get("key")), []).append(row)
        return by_key

    def discarded(self, key: Callable[[], str], beside: SourceFile | None = None) -> set[int]:
        """`key` hashes the content, and is called only if the user has any marks."""
        latest = {row["episode"]: row for row in (_rows(beside) if beside else [])}
        own = self._by_key.get(key(), []) if self._by_key else []
        # Within a file the order decides, since clocks jump. Between the two, only time can.
        for index, row in {row["episode"]: row for row in own}.items():
            if index not in latest or _time_of(row) >= _time_of(latest[index]):
                latest[index] = row
        return {index for index, row in latest.items() if row["discarded"]}


def _time_of(row: _Row) -> float:
    return json_values.number(row.get("at")) or 0


def mark(index: int, discarded: bool, folder: str | None, key: Callable[[], str]) -> None:
    """Writes beside the streams in `folder` if it can, and else into the user's data folder."""
    if folder:
        with contextlib.suppress(OSError):
            return mark_beside(folder, index, discarded)
    try:
        os.makedirs(os.path.dirname(user_file()), exist_ok=True)
        _append(user_file(), index, discarded, key=key())
    except OSError as error:
        raise WobdemoError(
            f"{user_file()}: the mark cannot be saved: {cause_of(error)}. Make it writable."
        ) from None


def mark_beside(folder: str | os.PathLike[str], index: int, discarded: bool) -> None:
    _append(os.path.join(folder, MARKS), index, discarded)


def _append(path: str, index: int, discarded: bool, **more: str) -> None:
    row = {**more, "episode": index, "discarded": discarded, "at": time.time()}
    with open(path, "a+b") as file:
        file.seek(max(0, file.tell() - 1))
        fresh_line = b"" if file.read(1) in (b"", b"\n") else b"\n"
        file.write(fresh_line + json.dumps(row).encode() + b"\n")
        file.flush()
        os.fsync(file.fileno())


def _rows(blob: SourceFile) -> Iterator[_Row]:
    for offset, line in text.lines(blob):
        try:
            row = json_values.parse_object(line)
            if type(row.get("episode")) is not int or type(row.get("discarded")) is not bool:
                raise ValueError('it lacks a whole "episode" or a true or false "discarded"')
            yield row
        except ValueError as error:
            warn(
                f"{blob.name}: the mark at byte {offset} is ignored: {error}."
                " Mend or delete that line."
            )
