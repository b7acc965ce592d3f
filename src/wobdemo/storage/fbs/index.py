"""One walk over an FBS file's blocks, which finds how far they are sound."""

from __future__ import annotations

import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import BinaryIO, NamedTuple

import numpy as np

from wobdemo.storage.fbs import blocks as fbs
from wobdemo.storage.source_file import SourceFile

_SMALL_BLOCK_BYTES, _WORTH_SKIMMING = 32, 50
_MAX_STEP_BACK_MS = 10_000
_MAX_SILENCE_MS = 24 * 3600_000


class Landmark(NamedTuple):
    position: fbs.Position
    time_ms: int
    crc: int
    """Of all the stream's bytes before this place."""


@dataclass(eq=False)
class FbsIndex:
    """Times are milliseconds from `start`."""

    blob: SourceFile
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


def survey(blob: SourceFile, landmarks: Iterable[int] = ()) -> FbsIndex:
    """`landmarks` are offsets in the stream, which block edges do not shift, to be located."""
    with blob.open_unbounded() as file:
        found = FbsIndex(blob, fbs.read_start(file, blob.name), file.tell(), file.tell())
        _walk(file, found, sorted(set(landmarks), reverse=True))
    return found


def _walk(file: BinaryIO, found: FbsIndex, wanted: list[int]) -> None:
    passed = crc = small_in_a_row = 0
    while True:
        if not wanted and small_in_a_row >= _WORTH_SKIMMING:
            _skim(file, found)
            small_in_a_row = 0
        left = found.blob.size - found.end
        if left <= 0 or not (head := file.read(min(4, left))):
            return
        length = int.from_bytes(head)
        if not length and len(head) == 4:
            return _read_trailer(found)
        if length > fbs.MAX_BLOCK_BYTES:
            found.damage = f"a block claims {length} bytes, and the limit is {fbs.MAX_BLOCK_BYTES}"
            return
        if wanted:
            data = file.read(length)
        else:
            file.seek(length, 1)
        stamp = file.read(4)
        if len(stamp) < 4 or length + 8 > left:
            found.torn = True
            if _ends_with_trailer(found.blob):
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
                    fbs.Position(found.end, into), time_ms, zlib.crc32(data[:into], crc)
                )
            crc = zlib.crc32(data, crc)
        small_in_a_row = small_in_a_row + 1 if length < _SMALL_BLOCK_BYTES else 0
        passed += length
        found.end += length + 8
        found.last_ms = max(found.last_ms, time_ms)


def _skim(file: BinaryIO, found: FbsIndex) -> None:
    """Passes quickly over small blocks that are plainly sound."""
    ends, times = fbs.blocks_in(file.read(max(0, min(1 << 16, found.blob.size - found.end))))
    steps = np.diff(times, prepend=found.last_ms)
    doubtful = np.flatnonzero((steps < 0) | (steps > _MAX_SILENCE_MS))
    if sound := int(doubtful[0]) if len(doubtful) else len(ends):
        found.end, found.last_ms = found.end + int(ends[sound - 1]), int(times[sound - 1])
    file.seek(found.end)


def _read_trailer(found: FbsIndex) -> None:
    with found.blob.open() as file:
        file.seek(found.end + 4)
        rest = file.read(fbs.MAX_JSON_LINE)
        if (stop := fbs.number_in(rest, "stop")) is not None:
            stop_ms = (stop - found.start) * 1000
            believable = stop_ms < found.last_ms + _MAX_SILENCE_MS
            found.stop_ms = max(found.last_ms, stop_ms if believable else 0)
            return
        if b'{"stop": '.startswith(rest[:9]) and len(rest) < 64:
            return
        while rest and not rest.strip(b"\0"):  # After a power cut a file may end in zeros.
            rest = file.read(1 << 20)
    found.torn = True
    found.damage = "a block is empty, and no trailer follows it" if rest else None


def _ends_with_trailer(blob: SourceFile) -> bool:
    with blob.open() as file:
        file.seek(max(0, blob.size - 64))
        _, zeros, last_line = file.read().rpartition(bytes(4))
    return bool(zeros) and fbs.number_in(last_line, "stop") is not None
