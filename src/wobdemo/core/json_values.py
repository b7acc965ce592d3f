"""Reads JSON from files and peers, where no value can be trusted to have the right type."""

from __future__ import annotations

import json
import math
import re
import zlib
from typing import Any

MAX_LINE_CHARACTERS = 16 << 20
_MAX_ROW_DEPTH = 50
_PLAIN_TYPES = {str, int, bool}
_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False)


def parse_object(text: str | bytes) -> dict[str, Any]:
    """A JSON object, or ValueError with the cause."""
    if isinstance(text, str) and len(text) >= MAX_LINE_CHARACTERS:
        raise ValueError(f"it is over {MAX_LINE_CHARACTERS >> 20} MB long, which is the limit")
    if isinstance(text, str) and not text.isascii() and re.search("[\udc80-\udcff]", text):
        raise ValueError("it is not UTF-8 text")
    try:
        parsed = json.loads(text)
    except RecursionError:
        raise ValueError("its JSON is nested too deeply") from None
    if not isinstance(parsed, dict):
        raise ValueError("it is not a JSON object")
    return parsed


def number(value: object) -> float | None:
    """A finite JSON number, else None."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return float(value) if abs(value) < 1e18 and math.isfinite(value) else None


def string(value: object) -> str | None:
    """A JSON string that is safe to print and store, else None."""
    if not isinstance(value, str):
        return None
    return value if value.isascii() else value.encode(errors="replace").decode()


def mapping(value: object) -> dict[str, Any]:
    """A JSON object, else an empty one."""
    return value if isinstance(value, dict) else {}


def normalized(value: Any, depth: int = 0) -> Any:
    """The value with each whole number as an int, since tools that rewrite JSON turn 7 into 7.0.

    Raises:
        ValueError: If it is nested more deeply than any row that we write.
    """
    if isinstance(value, float):
        return int(value) if value.is_integer() else value
    if depth > _MAX_ROW_DEPTH:
        raise ValueError("its JSON is nested too deeply")
    if isinstance(value, dict):
        return {
            key: item if type(item) in _PLAIN_TYPES else normalized(item, depth + 1)
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [normalized(item, depth + 1) for item in value]
    return value


def checksum(value: Any) -> int:
    """A CRC-32 that ignores the order of keys, white space, and how numbers are spelled."""
    return zlib.crc32(_CANONICAL.encode(normalized(value)).encode())
