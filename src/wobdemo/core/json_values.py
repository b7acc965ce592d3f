"""Reads JSON from files and peers, where no value can be trusted to have the right type."""

from __future__ import annotations

import json
import math
import re
from typing import Any

MAX_LINE_CHARACTERS = 16 << 20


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
