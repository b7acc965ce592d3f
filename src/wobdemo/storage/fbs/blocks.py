"""FBS 001.002: a byte stream, cut into blocks that each carry a time."""

from __future__ import annotations

import json
import re
from typing import BinaryIO, NamedTuple

import numpy as np

from wobdemo.core import json_values
from wobdemo.core.errors import WobdemoError

MAGIC = b"FBS 001.002\n"
MAX_BLOCK_BYTES = 64 << 20
MAX_JSON_LINE = 4096

# A client's file has millions of blocks: pointer events, keys and update requests, whole or (in
# 2017) apart from their first byte. These patterns pass over them in C.
_SMALL_BLOCK = re.compile(
    rb"\0\0\0(?:%b)" % b"|".join(rb"\x%02x.{%d}" % (n, n + 4) for n in (1, 5, 9, 7, 6, 10, 8)),
    re.DOTALL,
)
_SMALL_BLOCKS = re.compile(rb"(?:%b)*" % _SMALL_BLOCK.pattern, re.DOTALL)

Numbers = np.ndarray[tuple[int, ...], np.dtype[np.int64]]


class Position(NamedTuple):
    """A place in a file's stream."""

    block: int
    """The file offset of a block."""
    into: int = 0
    """How many bytes of the stream lie between that block's start and the place."""


def header(start: float) -> bytes:
    return MAGIC + json.dumps({"start": start}).encode() + b"\n"


def block(data: bytes, time_ms: int) -> bytes:
    return len(data).to_bytes(4) + data + time_ms.to_bytes(4)


def trailer(stop: float) -> bytes:
    return bytes(4) + json.dumps({"stop": stop}).encode() + b"\n"


def read_start(file: BinaryIO, name: str) -> float:
    """Reads the header, and returns its time. Raises WobdemoError if it is damaged."""
    magic = file.read(len(MAGIC))
    if magic != MAGIC:
        cause = "it is empty" if not magic else f"it begins with {magic!r}, not {MAGIC!r}"
        if magic.startswith(b"version http"):
            cause = "it is a Git LFS pointer, whose content `git lfs pull` fetches"
        raise WobdemoError(
            f"{name}: this is not an FBS file: {cause}. Restore it from a whole copy."
        )
    start = number_in(file.readline(MAX_JSON_LINE), "start")
    if start is None:
        raise WobdemoError(f"{name}: its start time is damaged. Restore it from a whole copy.")
    return start


def blocks_in(window: bytes) -> tuple[Numbers, Numbers]:
    """Where each whole block at the window's front ends, and its time."""
    sizes: list[int] = []
    offset = 0
    while True:
        small = _SMALL_BLOCKS.match(window, offset)
        if small and small.end() > offset:
            sizes += map(len, _SMALL_BLOCK.findall(window, offset, small.end()))
            offset = small.end()
        length = int.from_bytes(window[offset : offset + 4])
        offset += length + 8
        if not length or offset > len(window):
            break
        sizes.append(length + 8)
    ends = np.array(sizes, np.int64).cumsum()
    numbers_at_any_byte = np.ndarray(max(0, len(window) - 3), ">u4", window, strides=(1,))
    return ends, numbers_at_any_byte[ends - 4].astype(np.int64)


def number_in(line: bytes, key: str) -> float | None:
    """The number under `key` in a line of JSON, if there is one."""
    try:
        return json_values.number(json_values.parse_object(line).get(key))
    except ValueError:
        return None
