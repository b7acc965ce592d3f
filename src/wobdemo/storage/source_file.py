"""A file's bytes, on disk or in an archive."""

from __future__ import annotations

import io
import os
from typing import Any, BinaryIO, NamedTuple

from wobdemo.storage import inflating
from wobdemo.storage.inflating import Deflated


class SourceFile(NamedTuple):
    """It holds nothing open, so it can be kept by the million and sent to other processes."""

    name: str
    """What messages call it: a path, or `archive!member`."""
    container: str | Deflated
    offset: int
    size: int
    """Fixed when the file was found, so that one which is still growing reads consistently."""
    modified_ns: int = 0
    """Keeps caches from mistaking a rewritten file for the one that they saw."""

    @classmethod
    def of_file(cls, path: str) -> SourceFile:
        status = os.stat(path)
        return cls(path, path, 0, status.st_size, status.st_mtime_ns)

    @property
    def in_archive(self) -> bool:
        return self.container != self.name

    def open(self) -> BinaryIO:
        return io.BufferedReader(_Window(self), 1 << 13)

    def open_unbounded(self) -> BinaryIO:
        """Several times as fast, for callers that keep within `size` themselves."""
        return self.open() if self.in_archive else open(self.name, "rb", 1 << 12)

    def read(self, limit: int) -> bytes:
        """The first `limit` bytes."""
        with self.open() as file:
            return file.read(min(limit, self.size))


class _Window(io.RawIOBase):
    _descriptor = -1

    def __init__(self, blob: SourceFile) -> None:
        self._blob = blob
        self._position = 0
        if isinstance(blob.container, str):
            self._descriptor = os.open(blob.container, os.O_RDONLY)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._blob.size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        blob = self._blob
        count = min(len(buffer), blob.size - self._position)
        if count <= 0:
            return 0
        start = blob.offset + self._position
        if isinstance(blob.container, str):
            count = os.preadv(self._descriptor, [memoryview(buffer)[:count]], start)
        else:
            data = inflating.read_at(blob.container, start, count)
            buffer[: (count := len(data))] = data
        self._position += count
        return count

    def close(self) -> None:
        if self._descriptor >= 0:
            os.close(self._descriptor)
            self._descriptor = -1
        super().close()
