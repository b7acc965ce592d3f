"""FBS 001.002: a byte stream, cut into blocks that each carry a time."""

from __future__ import annotations

import json
import struct
from typing import BinaryIO, NamedTuple

from wobdemo.errors import WobdemoError
from wobdemo.formats import text

MAGIC = b"FBS 001.002\n"
MAX_BLOCK_BYTES = 64 << 20
MAX_JSON_LINE = 4096
TIME_AND_NEXT_LENGTH = struct.Struct(">II")


class Position(NamedTuple):
    block: int
    """The file offset of a block."""
    into: int = 0


def header(start: float) -> bytes:
    return MAGIC + json.dumps({"start": start}).encode() + b"\n"


def block(data: bytes, time_ms: int) -> bytes:
    return len(data).to_bytes(4) + data + time_ms.to_bytes(4)


def trailer(stop: float) -> bytes:
    return bytes(4) + json.dumps({"stop": stop}).encode() + b"\n"


def read_start(file: BinaryIO, name: str) -> float:
    magic = file.read(len(MAGIC))
    if magic != MAGIC:
        cause = "it is empty" if not magic else f"it opens with {magic!r}, not {MAGIC!r}"
        if magic.startswith(b"version http"):
            cause = "it is a Git LFS pointer, whose content `git lfs pull` fetches"
        raise WobdemoError(f"{name}: this is no FBS file: {cause}. Restore it from a whole copy.")
    start = number_in(file.readline(MAX_JSON_LINE), "start")
    if start is None:
        raise WobdemoError(f"{name}: its start time is damaged. Restore it from a whole copy.")
    return start


def number_in(line: bytes, key: str) -> float | None:
    try:
        return text.number(text.parse_object(line).get(key))
    except ValueError:
        return None
