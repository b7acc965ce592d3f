"""Pieces of messages."""

from collections import Counter
from collections.abc import Mapping


def count(number: int, noun: str) -> str:
    """Such as "1 episode" or "2,000 successes"."""
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {noun}{'es' if noun.endswith(('s', 'h')) else 's'}"


def list_reasons(counts: Mapping[str, int]) -> str:
    """Such as "3 failed, 1 discarded"."""
    return ", ".join(f"{number:,} {reason}" for reason, number in Counter(counts).most_common())
