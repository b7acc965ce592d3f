"""What goes wrong. Each message names the thing, the cause and the remedy."""

import warnings


class WobdemoError(Exception):
    """Work that could not be done. The message is written for the user."""


class UsageError(WobdemoError, ValueError):
    """A wrong call, such as an unknown task."""


class RuntimeLost(WobdemoError):
    """The browser or the remote runtime died or stopped answering."""


class RecordingWarning(UserWarning):
    """Part of the data could not be read; the rest is given."""


def warn(message: str) -> None:
    warnings.warn(message, RecordingWarning, stacklevel=2)


def cause_of(error: BaseException) -> str:
    """An error's own words, without the errno and path that OSError adds."""
    return getattr(error, "strerror", None) or str(error) or type(error).__name__
