"""Text files as people really save them: any line ending, any byte-order mark."""

from __future__ import annotations

import io
import json
import math
import re
from collections.abc import Iterator
from typing import Any

from wobdemo.formats.blobs import Blob

MAX_LINE_CHARACTERS = 16 << 20


def lines(blob: Blob) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, with its end, after its offset in UTF-8 bytes.

    Bytes that are no text come as lone surrogates, which `parse_object` refuses.
    """
    encoding = json.detect_encoding(blob.read(4)).removesuffix("-sig")
    errors = "surrogateescape" if encoding == "utf-8" else "replace"
    offset = 0
    with io.TextIOWrapper(blob.open(), encoding, errors, newline="") as file:
        while line := file.readline(MAX_LINE_CHARACTERS):
            if (content := line.lstrip("\ufeff")).strip():
                yield offset, content
            offset += len(line.encode(errors="surrogateescape"))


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
        raise ValueError("it is no JSON object")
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
    return value if isinstance(value, dict) else {}
