"""Finds the recordings and Stanford files under a path, without reading them."""

from __future__ import annotations

import os
import posixpath
import re
import struct
import sys
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from wobdemo.core.errors import WobdemoError, cause_of
from wobdemo.storage import archives
from wobdemo.storage.fbs import layout
from wobdemo.storage.source_file import SourceFile
from wobdemo.storage.stanford import content

_STATUS = struct.Struct("=qqqQ")  # Size, mtime, ctime and inode.
_DIGITS = re.compile(r"([0-9]{1,30})")


class FoundRecording(NamedTuple):
    """A recording's folder. It is kept small, since all are found before any is read."""

    path: str
    stamp: bytes
    """The packed status of each file, or of the archive. Any change to them changes it."""
    names: str = ""
    """On disk, the files' names in the order of `stamp`, with spaces between."""
    members: dict[str, SourceFile] | None = None
    """In an archive, what `files` returns."""

    def files(self) -> dict[str, SourceFile]:
        """The files as they were when found, by their names in lower case."""
        if self.members is not None:
            return self.members
        return {name: self.file(name) for name in self.names.lower().split()}

    def file(self, name: str) -> SourceFile:
        """One of `files`, or KeyError."""
        if self.members is not None:
            return self.members[name]
        for place, real_name in enumerate(self.names.split()):
            if real_name.lower() == name:
                size, modified_ns, _, _ = _STATUS.unpack_from(self.stamp, place * _STATUS.size)
                path = f"{self.path}/{real_name}"
                return SourceFile(path, path, 0, size, modified_ns)
        raise KeyError(name)


class FoundJson(NamedTuple):
    """A JSON file, which may be a Stanford demonstration."""

    path: str
    stamp: bytes
    file: SourceFile
    named: bool = False
    """True if the user gave this very file, and so expects it to be a demonstration."""


Found = FoundRecording | FoundJson


def last_change_ns(found: Found) -> int:
    """When any of its files last changed, by the time that programs cannot set."""
    return max(int(changed_ns) for _, _, changed_ns, _ in _STATUS.iter_unpack(found.stamp))


class Search:
    """One search may cover several paths. What is reached twice, as by a link, is found once.

    Attributes:
        repeats: How often something was passed over because it had been found before.
    """

    def __init__(self) -> None:
        self._seen: set[tuple[int, int] | str] = set()
        self._links: list[str] = []
        self.repeats = 0

    def under(self, given: str | os.PathLike[str]) -> Iterator[Found | WobdemoError]:
        """Yields what is there, in natural order, and an error for each part that is unreadable."""
        path = os.path.abspath(os.path.expanduser(given))
        if os.path.isdir(path):
            yield from self._folder(path)
            # Links come last, so that what is reached both ways keeps its real path.
            while self._links:
                links, self._links = self._links, []
                for link in links:
                    yield from self._link(link)
        elif os.path.isfile(path):
            yield from self._named_file(path)
        elif inside := _split_at_archive(path):
            yield from self._archive(*inside)
        else:
            yield WobdemoError(f"{given}: no such file or folder. Check the path.")

    def _named_file(self, path: str) -> Iterator[Found | WobdemoError]:
        folder, name = os.path.split(path)
        if _is_archive(name):
            yield from self._archive(path)
        elif _is_json(name):
            yield from self._json(path, os.path.realpath(path), named=True)
        elif any(sibling.lower() in layout.STREAMS for sibling in os.listdir(folder)):
            yield from self._folder(folder, descend=False)
        else:
            yield WobdemoError(
                f"{path}: this is not part of a recording. Give a recording's folder,"
                " a Stanford .json or .json.gz, a folder of them, or a .tgz, .tar.gz or .zip."
            )

    def _folder(self, path: str, descend: bool = True) -> Iterator[Found | WobdemoError]:
        try:
            status = os.stat(path)
            if not self._is_new((status.st_dev, status.st_ino)):
                return
            with os.scandir(path) as listing:
                entries = {entry.name: entry for entry in listing}
            own = [n for n in sorted(entries) if n.lower() in layout.FILES and entries[n].is_file()]
            stamp = b"".join([_stamp(entries.pop(name).stat()) for name in own])
        except OSError as error:
            yield WobdemoError(f"{path}: cannot be read: {cause_of(error)}. Check its permissions.")
            return
        lowered = set(map(str.lower, own))
        if lowered & layout.STREAMS and len(lowered) < len(own):
            yield _case_clash(path, own)
        elif lowered & layout.STREAMS:
            yield FoundRecording(path, stamp, sys.intern(" ".join(own)))
        if descend and entries:
            yield from self._entries(path, entries)

    def _entries(
        self, folder: str, entries: dict[str, os.DirEntry[str]]
    ) -> Iterator[Found | WobdemoError]:
        real_folder = os.path.realpath(folder)
        for name in sorted(entries, key=natural_order):
            entry = entries[name]
            if _is_ignored(name):
                continue
            if entry.is_symlink():
                self._links.append(entry.path)
            elif entry.is_dir():
                yield from self._folder(entry.path)
            elif _is_json(name) and entry.is_file():
                yield from self._json(entry.path, f"{real_folder}/{name}")
            elif _is_archive(name) and entry.is_file():
                yield from self._archive(entry.path)

    def _link(self, path: str) -> Iterator[Found | WobdemoError]:
        name = os.path.basename(path)
        if os.path.isdir(path):
            yield from self._folder(path)
        elif _is_archive(name) and os.path.isfile(path):
            yield from self._archive(path)
        elif _is_json(name) and (os.path.isfile(path) or not os.path.exists(path)):
            yield from self._json(path, os.path.realpath(path))

    def _json(
        self, path: str, real_path: str, named: bool = False
    ) -> Iterator[Found | WobdemoError]:
        if not self._is_new(real_path):
            return
        try:
            status = os.stat(path)
        except OSError as error:
            yield WobdemoError(
                f"{path}: cannot be read: {cause_of(error)}. Fix or remove the link."
            )
            return
        file = SourceFile(path, path, 0, status.st_size, status.st_mtime_ns)
        yield FoundJson(path, _stamp(status), file, named)

    def _archive(self, path: str, within: str = "") -> Iterator[Found | WobdemoError]:
        stamp = _stamp(os.stat(path))
        try:
            members = archives.members(path)
        except WobdemoError as error:
            yield error
            return
        if within in members and posixpath.basename(within).lower() in layout.FILES:
            within = posixpath.dirname(within)
        folders: dict[str, dict[str, SourceFile]] = defaultdict(dict)
        real_path = os.path.realpath(path)
        for name in sorted(members, key=natural_order):
            file = members[name]
            wanted = not within or f"{name}/".startswith(f"{within}/")
            if not wanted or any(_is_ignored(part) for part in name.split("/")):
                continue
            folder, base = posixpath.split(name)
            if base.lower() in layout.FILES:
                folders[folder][base] = file
            elif _is_json(base) and self._is_new(f"{real_path}!{name}"):
                yield FoundJson(file.name, stamp, file, named=name == within)
            elif _is_archive(base):
                yield WobdemoError(f"{file.name}: an archive in an archive. Unpack the outer one.")
        for folder in sorted(folders, key=natural_order):
            folder_path = f"{path}!{folder or '.'}"
            files = {name.lower(): file for name, file in folders[folder].items()}
            if files.keys() & layout.STREAMS and self._is_new(f"{real_path}!{folder}"):
                if len(files) < len(folders[folder]):
                    yield _case_clash(folder_path, list(folders[folder]))
                else:
                    yield FoundRecording(folder_path, stamp, members=files)

    def _is_new(self, key: tuple[int, int] | str) -> bool:
        new = key not in self._seen
        self._seen.add(key)
        self.repeats += not new
        return new


def natural_order(name: str) -> list[str | int]:
    """A sort key that puts run-2 before run-10."""
    parts: list[str | int] = list(_DIGITS.split(name))
    parts[1::2] = map(int, parts[1::2])
    return parts


def _stamp(status: os.stat_result) -> bytes:
    return _STATUS.pack(status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)


def _case_clash(folder: str, names: list[str]) -> WobdemoError:
    """Names are read in any case, so with both server.fbs and SERVER.FBS we could only guess."""
    lowered = [name.lower() for name in names]
    clashing = [name for name in names if lowered.count(name.lower()) > 1]
    return WobdemoError(
        f"{folder}: the names {' and '.join(clashing)} differ only in case."
        " Move away the file that does not belong to this recording."
    )


def _is_archive(name: str) -> bool:
    return name.lower().endswith(archives.SUFFIXES)


def _is_json(name: str) -> bool:
    return name.lower().endswith(content.SUFFIXES) and name.lower() != layout.MANIFEST


def _is_ignored(name: str) -> bool:
    """Hidden names, which include our own drafts and macOS's `._*`, and `__MACOSX`."""
    return (name.startswith(".") and name != "..") or name == "__MACOSX"


def _split_at_archive(path: str) -> tuple[str, str] | None:
    """Splits `archive!member` into its two parts, if that archive exists."""
    for mark in re.finditer("!", path):
        archive, member = path[: mark.start()], path[mark.end() :]
        if _is_archive(archive) and os.path.isfile(archive):
            return archive, "" if member == "." else member
    return None
