"""Pieces of messages."""


def count(number: int, noun: str) -> str:
    """Such as "1 episode" or "2,000 successes"."""
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {noun}{'es' if noun.endswith(('s', 'h')) else 's'}"
