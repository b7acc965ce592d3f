"""Finds the recordings under a path."""

from __future__ import annotations

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from wobdemo.errors import WobdemoError, cause_of
from wobdemo.formats import archives
from wobdemo.formats.blobs import Blob
from wobdemo.formats.universe import layout


@dataclass(frozen=True)
class RecordingFiles:
    path: str
    files: dict[str, Blob]


Found = RecordingFiles | WobdemoError
"""An error stands for a part that could not be searched; the search goes on after it."""


class Search:
    """One search may cover several paths. What is reached twice, as by a link, is found once."""

    def __init__(self) -> None:
        self._seen: set[tuple[int, int] | str] = set()
        self.repeats = 0

    def under(self, given: str | os.PathLike[str]) -> Iterator[Found]:
        path = os.path.abspath(os.path.expanduser(given))
        if os.path.isdir(path):
            yield from self._folder(path)
        elif os.path.isfile(path):
            yield from self._named_file(path)
        elif inside := _split_at_archive(path):
            yield from self._archive(*inside)
        else:
            yield WobdemoError(f"{given}: no such file or folder. Check the path.")

    def _named_file(self, path: str) -> Iterator[Found]:
        folder = os.path.dirname(path)
        if _is_archive(path):
            yield from self._archive(path)
        elif any(os.path.isfile(os.path.join(folder, name)) for name in layout.STREAMS):
            yield from self._folder(folder, descend=False)
        else:
            yield WobdemoError(
                f"{path}: this is no part of a recording. Give a recording's folder,"
                " a folder of them, or a .tgz, .tar.gz or .zip."
            )

    def _folder(self, path: str, descend: bool = True) -> Iterator[Found]:
        try:
            if not self._is_new(_identity(path)):
                return
            with os.scandir(path) as listing:
                entries = [entry for entry in listing if not _is_litter(entry.name)]
            # Links come last, so that what is reached both ways keeps its real path.
            entries.sort(key=lambda entry: (entry.is_symlink(), natural_order(entry.name)))
            files = {
                entry.name: Blob.of_file(entry.path)
                for entry in entries
                if entry.name in layout.FILES and entry.is_file()
            }
        except OSError as error:
            yield WobdemoError(f"{path}: cannot be read: {cause_of(error)}. Check its permissions.")
            return
        if files.keys() & layout.STREAMS:
            yield RecordingFiles(path, files)
        for entry in entries if descend else []:
            if os.path.isdir(entry.path):
                yield from self._folder(entry.path)
            elif _is_archive(entry.name) and os.path.isfile(entry.path):
                yield from self._archive(entry.path)

    def _archive(self, path: str, within: str = "") -> Iterator[Found]:
        try:
            members = archives.members(path)
        except WobdemoError as error:
            yield error
            return
        if within in members and posixpath.basename(within) in layout.FILES:
            within = posixpath.dirname(within)
        folders: dict[str, dict[str, Blob]] = defaultdict(dict)
        for name, blob in members.items():
            wanted = not within or f"{name}/".startswith(f"{within}/")
            if not wanted or any(_is_litter(part) for part in name.split("/")):
                continue
            folder, base = posixpath.split(name)
            if base in layout.FILES:
                folders[folder][base] = blob
            elif _is_archive(base):
                yield WobdemoError(f"{blob.name}: an archive in an archive. Unpack the outer one.")
        for folder in sorted(folders, key=natural_order):
            key = f"{os.path.realpath(path)}!{folder}"
            if folders[folder].keys() & layout.STREAMS and self._is_new(key):
                yield RecordingFiles(f"{path}!{folder or '.'}", folders[folder])

    def _is_new(self, key: tuple[int, int] | str) -> bool:
        new = key not in self._seen
        self._seen.add(key)
        self.repeats += not new
        return new


def natural_order(name: str) -> list[str | int]:
    """Sorts run-2 before run-10."""
    return [int(part) if n % 2 else part for n, part in enumerate(re.split(r"([0-9]{1,30})", name))]


def _identity(path: str) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_dev, status.st_ino


def _is_archive(name: str) -> bool:
    return name.lower().endswith(archives.SUFFIXES)


def _is_litter(name: str) -> bool:
    """Hidden names, which include our own drafts and macOS's `._*`, and `__MACOSX`."""
    return (name.startswith(".") and name != "..") or name == "__MACOSX"


def _split_at_archive(path: str) -> tuple[str, str] | None:
    for mark in re.finditer("!", path):
        archive, member = path[: mark.start()], path[mark.end() :]
        if _is_archive(archive) and os.path.isfile(archive):
            return archive, "" if member == "." else member
    return None
