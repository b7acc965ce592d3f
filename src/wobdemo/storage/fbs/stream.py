"""Reads the bytes in an FBS file's blocks: a few at a time, or many small blocks at once."""

from __future__ import annotations

import contextlib
from typing import BinaryIO, NamedTuple

import numpy as np

from wobdemo.storage.fbs.blocks import Numbers, Position, blocks_in
from wobdemo.storage.fbs.index import FbsIndex

CUT_SINCE_LISTING = "it has been cut short since it was listed"


class Stream:
    """The bytes in a file's sound blocks, from some position on."""

    def __init__(self, file: BinaryIO, index: FbsIndex, position: Position | None = None) -> None:
        self._file, self._end = file, index.end
        self._block, into = position or Position(index.first_block)
        self._next_block = self._block
        self._data, self._into = b"", 0
        self.time_ms = 0
        """The time of the block that holds the last byte read."""
        file.seek(self._block)
        with contextlib.suppress(EOFError):
            self.read(into)

    @property
    def position(self) -> Position:
        return Position(self._block, self._into)

    @property
    def file_offset(self) -> int:
        """Where the next byte stands in the file."""
        inside = self._into < len(self._data)
        return self._block + 4 + self._into if inside else self._next_block + 4

    def read(self, count: int) -> bytes:
        """Returns exactly `count` bytes, or raises EOFError."""
        start = self._into
        if start + count <= len(self._data):
            self._into += count
            return self._data[start : start + count]
        parts = [memoryview(self._data)[start:]] if start < len(self._data) else []
        count -= len(self._data) - start
        while count > 0:
            self._load_block()
            self._into = min(count, len(self._data))
            parts.append(memoryview(self._data)[:count])
            count -= self._into
        return b"".join(parts)

    def _load_block(self) -> None:
        if self._next_block >= self._end:
            raise EOFError
        length = int.from_bytes(self._file.read(4))
        if self._next_block + length + 8 > self._end:
            raise EOFError
        self._data, stamp = self._file.read(length), self._file.read(4)
        if not length or len(stamp) < 4:
            raise OSError(CUT_SINCE_LISTING)
        self.time_ms = int.from_bytes(stamp)
        self._block = self._next_block
        self._next_block += length + 8


class Run(NamedTuple):
    """Blocks that follow one another, joined."""

    block: int
    """The file offset of the first."""
    data: bytes
    ends: Numbers
    """Where each block ends in `data`."""
    times: Numbers

    def times_at(self, ends: list[int]) -> list[int]:
        """When the data had arrived up to each of these places."""
        times: list[int] = self.times[self.ends.searchsorted(ends)].tolist()
        return times

    def position_of(self, offset: int) -> Position:
        before = int(self.ends.searchsorted(offset, "right"))
        start = int(self.ends[before - 1]) if before else 0
        return Position(self.block + start + 8 * before, offset - start)


def read_run(file: BinaryIO, index: FbsIndex, block: int, size: int) -> Run:
    """The blocks from this file offset on that fit in `size` bytes, or the first if none does."""
    file.seek(block)
    length = int.from_bytes(file.read(4))
    file.seek(block)
    size = max(0, min(max(size, length + 8), index.end - block))
    window = file.read(size)
    if len(window) < size:
        raise OSError(CUT_SINCE_LISTING)
    ends, times = blocks_in(window)
    is_data = np.ones(len(window) + 4, bool)
    is_data[:4] = is_data[ends[:, None] + np.arange(-4, 4)] = False  # Lengths and times.
    data_ends = ends - 8 * np.arange(1, len(ends) + 1)
    data = np.frombuffer(window, np.uint8)[is_data[:-4]][: data_ends.max(initial=0)]
    return Run(block, data.tobytes(), data_ends, times)
