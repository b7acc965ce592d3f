"""What goes wrong. Each message names the thing, the cause and the remedy."""

import contextlib
import warnings
from collections.abc import Iterator
from contextvars import ContextVar


class WobdemoError(Exception):
    """Work that could not be done. The message is written for the user."""


class UsageError(WobdemoError, ValueError):
    """A wrong call, such as an unknown task."""


class RuntimeLost(WobdemoError):
    """The browser or the remote runtime died or stopped answering."""


class RecordingWarning(UserWarning):
    """Part of the data could not be read; the rest is given."""


_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)


def warn(message: str) -> None:
    if (collected := _collected.get()) is None:
        warnings.warn(message, RecordingWarning, stacklevel=2)
    else:
        collected.append(message)


@contextlib.contextmanager
def collecting_warnings() -> Iterator[list[str]]:
    """Gathers this thread's warnings instead. `warnings.catch_warnings` would take all threads'."""
    collected: list[str] = []
    token = _collected.set(collected)
    try:
        yield collected
    finally:
        _collected.reset(token)


def cause_of(error: BaseException) -> str:
    """An error's own words, without the errno and path that OSError adds."""
    return getattr(error, "strerror", None) or str(error) or type(error).__name__
