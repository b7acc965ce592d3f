"""Garbage collection for the commands that are often over within a second."""

from __future__ import annotations

import atexit
import contextlib
import gc
from collections.abc import Iterator


@contextlib.contextmanager
def collecting_rarely() -> Iterator[None]:
    """Saves the tenth of such a command that goes into scanning the modules that it imports.

    The last collection, at exit, is skipped. So this is not for a command that runs the user's
    code, which may count on that collection to close its files.
    """
    thresholds = gc.get_threshold()
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
