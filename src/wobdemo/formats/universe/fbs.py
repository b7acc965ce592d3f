"""FBS 001.002: a byte stream, cut into blocks that each carry a time."""

from __future__ import annotations

import bisect
import itertools
import json
import struct
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import BinaryIO, NamedTuple

from wobdemo.errors import WobdemoError
from wobdemo.formats import text
from wobdemo.formats.blobs import Blob

MAGIC = b"FBS 001.002\n"
MAX_BLOCK_BYTES = 64 << 20
_TIME_AND_NEXT_LENGTH = struct.Struct(">II")
_SMALL_BLOCK_BYTES = 32
_MAX_JSON_LINE = 4096
_MAX_STEP_BACK_MS = 10_000
_MAX_SILENCE_MS = 24 * 3600_000


def header(start: float) -> bytes:
    return MAGIC + json.dumps({"start": start}).encode() + b"\n"


def block(data: bytes, time_ms: int) -> bytes:
    return len(data).to_bytes(4) + data + time_ms.to_bytes(4)


def trailer(stop: float) -> bytes:
    return bytes(4) + json.dumps({"stop": stop}).encode() + b"\n"


class Position(NamedTuple):
    block: int
    """The file offset of a block."""
    into: int = 0


class Run(NamedTuple):
    """Blocks that follow one another, joined."""

    block: int
    data: bytes
    ends: list[int]
    times: list[int]

    def time_at(self, end: int) -> int:
        """When the data had arrived up to here."""
        return self.times[bisect.bisect_left(self.ends, end)]

    def position_of(self, offset: int) -> Position:
        before = bisect.bisect_right(self.ends, offset)
        start = self.ends[before - 1] if before else 0
        return Position(self.block + start + 8 * before, offset - start)


class Landmark(NamedTuple):
    position: Position
    time_ms: int
    crc: int
    """Of all the stream's bytes before this place."""


@dataclass
class Survey:
    """What one walk over a file's blocks tells. Times are milliseconds from `start`."""

    blob: Blob
    start: float
    first_block: int
    end: int
    """The file offset after the last sound block."""
    last_ms: int = 0
    stop_ms: float | None = None
    """From the trailer, which a killed recorder never wrote."""
    torn: bool = False
    damage: str | None = None
    landmarks: dict[int, Landmark] = field(default_factory=dict)


def survey(blob: Blob, landmarks: Iterable[int] = ()) -> Survey:
    """`landmarks` are offsets in the stream, which block edges do not shift, to be located."""
    with blob.open() as file:
        found = Survey(blob, _read_start(file, blob.name), file.tell(), file.tell())
        _walk(file, found, sorted(set(landmarks), reverse=True))
    return found


def start_of(blob: Blob) -> float:
    with blob.open() as file:
        return _read_start(file, blob.name)


def _read_start(file: BinaryIO, name: str) -> float:
    magic = file.read(len(MAGIC))
    if magic != MAGIC:
        cause = "it is empty" if not magic else f"it opens with {magic!r}, not {MAGIC!r}"
        if magic.startswith(b"version http"):
            cause = "it is a Git LFS pointer, whose content `git lfs pull` fetches"
        raise WobdemoError(f"{name}: this is no FBS file: {cause}. Restore it from a whole copy.")
    start = _number_in(file.readline(_MAX_JSON_LINE), "start")
    if start is None:
        raise WobdemoError(f"{name}: its start time is damaged. Restore it from a whole copy.")
    return start


def _walk(file: BinaryIO, found: Survey, wanted: list[int]) -> None:
    passed = crc = length = 0
    while True:
        if not wanted and length < _SMALL_BLOCK_BYTES:
            _skim(file, found)
        if not (head := file.read(4)):
            return
        length = int.from_bytes(head)
        if not length and len(head) == 4:
            return _read_trailer(file, found)
        if length > MAX_BLOCK_BYTES:
            found.damage = f"a block claims {length} bytes, and the limit is {MAX_BLOCK_BYTES}"
            return
        if wanted:
            data = file.read(length)
        else:
            file.seek(length, 1)
        stamp = file.read(4)
        if len(stamp) < 4:
            found.torn = True
            if _ends_with_trailer(file, found.blob):
                found.damage = f"a block claims {length} bytes, more than the file has left"
            return
        time_ms = int.from_bytes(stamp)
        if not -_MAX_STEP_BACK_MS <= time_ms - found.last_ms <= _MAX_SILENCE_MS:
            found.damage = f"the time jumps from {found.last_ms} ms to {time_ms} ms"
            return
        if wanted:
            while wanted and wanted[-1] <= passed + length:
                into = wanted[-1] - passed
                found.landmarks[wanted.pop()] = Landmark(
                    Position(found.end, into), time_ms, zlib.crc32(data[:into], crc)
                )
            crc = zlib.crc32(data, crc)
        passed += length
        found.end += length + 8
        found.last_ms = max(found.last_ms, time_ms)


def _skim(file: BinaryIO, found: Survey) -> None:
    """Passes quickly over small blocks that are plainly sound. A client's file has millions."""
    window = file.read(1 << 14)
    offset, last_ms, unpack = 0, found.last_ms, _TIME_AND_NEXT_LENGTH.unpack_from
    length, limit = int.from_bytes(window[:4]), len(window) - 12
    while length and offset + length <= limit:
        time_ms, next_length = unpack(window, offset + 4 + length)
        if not 0 <= time_ms - last_ms <= _MAX_SILENCE_MS:
            break
        offset, last_ms, length = offset + length + 8, time_ms, next_length
    found.end, found.last_ms = found.end + offset, last_ms
    file.seek(found.end)


def read_run(file: BinaryIO, surveyed: Survey, block: int, size: int) -> Run:
    """The blocks from this file offset on that fit in `size` bytes, or the first if none does."""
    file.seek(block)
    length = int.from_bytes(file.read(4))
    file.seek(block)
    window = file.read(max(0, min(max(size, length + 8), surveyed.end - block))) + bytes(4)
    payloads, times = [], []
    offset, limit, unpack = 0, len(window) - 12, _TIME_AND_NEXT_LENGTH.unpack_from
    while length and offset + length <= limit:
        offset += length + 8
        payloads.append(window[offset - length - 4 : offset - 4])
        time_ms, length = unpack(window, offset - 4)
        times.append(time_ms)
    return Run(block, b"".join(payloads), list(itertools.accumulate(map(len, payloads))), times)


def _read_trailer(file: BinaryIO, found: Survey) -> None:
    rest = file.read(_MAX_JSON_LINE)
    stop = _number_in(rest, "stop")
    if stop is not None:
        stop_ms = (stop - found.start) * 1000
        found.stop_ms = max(
            found.last_ms, stop_ms if stop_ms < found.last_ms + _MAX_SILENCE_MS else 0
        )
        return
    if b'{"stop": '.startswith(rest[:9]) and len(rest) < 64:
        return
    while rest and not rest.strip(b"\0"):  # After a power cut a file may end in zeros.
        rest = file.read(1 << 20)
    found.torn = True
    found.damage = "a block is empty, and no trailer follows it" if rest else None


def _ends_with_trailer(file: BinaryIO, blob: Blob) -> bool:
    file.seek(max(0, blob.size - 64))
    _, zeros, last_line = file.read().rpartition(bytes(4))
    return bool(zeros) and _number_in(last_line, "stop") is not None


def _number_in(line: bytes, key: str) -> float | None:
    try:
        return text.number(text.parse_object(line).get(key))
    except ValueError:
        return None


class Stream:
    """The bytes in a surveyed file's sound blocks, from some position on."""

    def __init__(self, file: BinaryIO, surveyed: Survey, position: Position | None = None) -> None:
        self._file, self._end = file, surveyed.end
        self._block, into = position or Position(surveyed.first_block)
        self._next_block = self._block
        self._data, self._into = b"", 0
        self.time_ms = 0
        """The time of the block that holds the last byte read."""
        file.seek(self._block)
        if into:
            self._load_block()
            self._into = into

    @property
    def position(self) -> Position:
        return Position(self._block, self._into)

    @property
    def file_offset(self) -> int:
        """Where the next byte stands in the file."""
        inside = self._into < len(self._data)
        return self._block + 4 + self._into if inside else self._next_block + 4

    def read(self, count: int) -> bytes:
        start = self._into
        if start + count <= len(self._data):
            self._into += count
            return self._data[start : start + count]
        parts = [self._data[start:]] if start < len(self._data) else []
        count -= len(self._data) - start
        while count > 0:
            self._load_block()
            self._into = min(count, len(self._data))
            parts.append(self._data[:count])
            count -= self._into
        return b"".join(parts)

    def _load_block(self) -> None:
        if self._next_block >= self._end:
            raise EOFError
        length = int.from_bytes(self._file.read(4))
        if self._next_block + length + 8 > self._end or not length:  # Changed since the survey.
            raise EOFError
        self._data = self._file.read(length)
        self.time_ms = int.from_bytes(self._file.read(4))
        self._block = self._next_block
        self._next_block += length + 8
