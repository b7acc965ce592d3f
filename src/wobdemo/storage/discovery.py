"""Finds the recordings under a path."""

from __future__ import annotations

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from wobdemo.core.errors import WobdemoError, cause_of
from wobdemo.storage import archives
from wobdemo.storage.fbs import layout
from wobdemo.storage.source_file import SourceFile
from wobdemo.storage.stanford import content


class RecordingFiles(NamedTuple):
    path: str
    files: dict[str, SourceFile]


class JsonFile(NamedTuple):
    blob: SourceFile
    named: bool = False
    """By the user, who then expects it to be a demonstration."""


Found = RecordingFiles | JsonFile | WobdemoError
"""An error stands for a part that could not be searched; the search goes on after it."""


class Search:
    """One search may cover several paths. What is reached twice, as by a link, is found once."""

    def __init__(self) -> None:
        self._seen: set[tuple[int, int] | str] = set()
        self._links: list[str] = []
        self.repeats = 0

    def under(self, given: str | os.PathLike[str]) -> Iterator[Found]:
        path = os.path.abspath(os.path.expanduser(given))
        if os.path.isdir(path):
            yield from self._folder(path)
            # Links come last, so that what is reached both ways keeps its real path.
            while self._links:
                links, self._links = self._links, []
                for link in links:
                    yield from self._entry(link)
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
        elif _is_json(os.path.basename(path)):
            yield from self._json(path, named=True)
        elif any(os.path.isfile(os.path.join(folder, name)) for name in layout.STREAMS):
            yield from self._folder(folder, descend=False)
        else:
            yield WobdemoError(
                f"{path}: this is no part of a recording. Give a recording's folder,"
                " a Stanford .json or .json.gz, a folder of them, or a .tgz, .tar.gz or .zip."
            )

    def _folder(self, path: str, descend: bool = True) -> Iterator[Found]:
        try:
            if not self._is_new(_identity(path)):
                return
            with os.scandir(path) as listing:
                entries = [entry for entry in listing if not _is_litter(entry.name)]
            entries.sort(key=lambda entry: natural_order(entry.name))
            files = {
                entry.name: SourceFile.of_file(entry.path)
                for entry in entries
                if entry.name in layout.FILES and entry.is_file()
            }
        except OSError as error:
            yield WobdemoError(f"{path}: cannot be read: {cause_of(error)}. Check its permissions.")
            return
        if files.keys() & layout.STREAMS:
            yield RecordingFiles(path, files)
        real_folder = os.path.realpath(path)
        for entry in entries if descend else []:
            if entry.is_symlink():
                self._links.append(entry.path)
            elif _is_json(entry.name) and entry.is_file():
                yield from self._json(entry.path, real_path=f"{real_folder}/{entry.name}")
            else:
                yield from self._entry(entry.path)

    def _entry(self, path: str) -> Iterator[Found]:
        if os.path.isdir(path):
            yield from self._folder(path)
        elif _is_archive(path) and os.path.isfile(path):
            yield from self._archive(path)
        elif _is_json(os.path.basename(path)) and (
            os.path.isfile(path) or not os.path.exists(path)
        ):
            yield from self._json(path)

    def _json(self, path: str, named: bool = False, real_path: str = "") -> Iterator[Found]:
        if not self._is_new(real_path or os.path.realpath(path)):
            return
        try:
            blob = SourceFile.of_file(path)
        except OSError as error:
            yield WobdemoError(
                f"{path}: cannot be read: {cause_of(error)}. Mend or remove the link."
            )
            return
        yield JsonFile(blob, named)

    def _archive(self, path: str, within: str = "") -> Iterator[Found]:
        try:
            members = archives.members(path)
        except WobdemoError as error:
            yield error
            return
        if within in members and posixpath.basename(within) in layout.FILES:
            within = posixpath.dirname(within)
        folders: dict[str, dict[str, SourceFile]] = defaultdict(dict)
        real_path = os.path.realpath(path)
        for name in sorted(members, key=natural_order):
            blob = members[name]
            wanted = not within or f"{name}/".startswith(f"{within}/")
            if not wanted or any(_is_litter(part) for part in name.split("/")):
                continue
            folder, base = posixpath.split(name)
            if base in layout.FILES:
                folders[folder][base] = blob
            elif _is_json(base) and self._is_new(f"{real_path}!{name}"):
                yield JsonFile(blob, named=name == within)
            elif _is_archive(base):
                yield WobdemoError(f"{blob.name}: an archive in an archive. Unpack the outer one.")
        for folder in sorted(folders, key=natural_order):
            key = f"{real_path}!{folder}"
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


def _is_json(name: str) -> bool:
    return name.lower().endswith(content.SUFFIXES) and name != layout.MANIFEST


def _is_litter(name: str) -> bool:
    """Hidden names, which include our own drafts and macOS's `._*`, and `__MACOSX`."""
    return (name.startswith(".") and name != "..") or name == "__MACOSX"


def _split_at_archive(path: str) -> tuple[str, str] | None:
    for mark in re.finditer("!", path):
        archive, member = path[: mark.start()], path[mark.end() :]
        if _is_archive(archive) and os.path.isfile(archive):
            return archive, "" if member == "." else member
    return None
