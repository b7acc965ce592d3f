"""Random access into gzip files and zip members, without unpacking them to disk."""

from __future__ import annotations

import functools
import threading
import zlib
from typing import Any, NamedTuple

CHUNK_BYTES = 2 << 20
# Deflate cannot pass 1,032 to 1. The 2017 Raw recordings reach 33 to 1.
MAX_EXPANSION, EXPANSION_GRACE_BYTES = 500, 256 << 20
WRONG_CHECKSUM = "its contents do not match the archive's checksum"


class BadCompression(OSError):
    """A compressed stream is damaged, or expands beyond the limit."""


class WrongChecksum(BadCompression):
    """A stream inflates, but not to what was packed. Any part of it may be the wrong one."""


class Deflated(NamedTuple):
    """A compressed stream in a file: a zip member, with its CRC and size, or else gzip."""

    path: str
    modified_ns: int
    offset: int
    size: int
    crc: int | None = None
    inflated_size: int | None = None


class _Checkpoint(NamedTuple):
    offset: int
    inflater: Any
    crc: int


class _Index:
    """Remembers the inflater at each chunk's start, so that a read can begin at any chunk."""

    def __init__(self, stream: Deflated) -> None:
        self._stream = stream
        self._checkpoints = [_Checkpoint(stream.offset, self._new_inflater(), 0)]
        self._lock = threading.Lock()

    def inflate(self, number: int) -> bytes:
        """The chunk of this number, which is empty past the end."""
        with self._lock:
            for current in range(min(number, len(self._checkpoints) - 1), number + 1):
                if current == len(self._checkpoints):
                    return b""
                data = self._inflate(current)
            return data

    def _inflate(self, number: int) -> bytes:
        stream, point = self._stream, self._checkpoints[number]
        offset, inflater = point.offset, point.inflater.copy()
        end = stream.offset + stream.size
        chunk = bytearray()
        with open(stream.path, "rb") as file:
            while len(chunk) < CHUNK_BYTES:
                file.seek(offset)
                packed = file.read(min(1 << 14, end - offset))
                if inflater.eof:
                    if stream.crc is not None or not packed.startswith(b"\x1f\x8b"):
                        break
                    inflater = self._new_inflater()  # gzip files may be joined end to end.
                try:
                    piece = inflater.decompress(packed, CHUNK_BYTES - len(chunk))
                except zlib.error as error:
                    if "incorrect data check" in str(error):
                        raise WrongChecksum(WRONG_CHECKSUM) from None
                    raise BadCompression(
                        f"its compressed data is corrupt near byte {offset} ({error})"
                    ) from None
                if not packed and not piece:
                    break
                chunk += piece
                unused = inflater.unused_data if inflater.eof else inflater.unconsumed_tail
                offset += len(packed) - len(unused)
        crc = 0 if stream.crc is None else zlib.crc32(chunk, point.crc)
        if stream.crc is not None and (inflater.eof or len(chunk) < CHUNK_BYTES):
            size = number * CHUNK_BYTES + len(chunk)
            if crc != stream.crc or stream.inflated_size not in (None, size):
                raise WrongChecksum(WRONG_CHECKSUM)
        if len(chunk) == CHUNK_BYTES and number == len(self._checkpoints) - 1:
            _check_expansion((number + 1) * CHUNK_BYTES, offset - stream.offset)
            self._checkpoints.append(_Checkpoint(offset, inflater, crc))
        return bytes(chunk)

    def _new_inflater(self) -> Any:
        return zlib.decompressobj(31 if self._stream.crc is None else -15)


def _check_expansion(inflated: int, packed: int) -> None:
    if inflated > max(EXPANSION_GRACE_BYTES, packed * MAX_EXPANSION):
        raise BadCompression(f"it expands over {MAX_EXPANSION} times, which is the limit")


_index_of = functools.lru_cache(maxsize=8)(_Index)


@functools.lru_cache(maxsize=4)
def _chunk(stream: Deflated, number: int) -> bytes:
    return _index_of(stream).inflate(number)


def read_at(stream: Deflated, position: int, count: int) -> bytes:
    """Up to `count` inflated bytes; none only at the end."""
    number, start = divmod(position, CHUNK_BYTES)
    return _chunk(stream, number)[start : start + count]
