"""What every command prints, and how it exits: 0 done, 1 failed, 2 wrong call."""

from __future__ import annotations

import contextlib
import errno
import os
import re
import sys
import threading
import warnings
from collections.abc import Callable, Iterator

import click

from wobdemo.cli.signals import interruptible
from wobdemo.errors import RecordingWarning, UsageError, WobdemoError, cause_of


def printable(text: str) -> str:
    """Recordings' text must not steer the terminal, nor break a line."""
    return re.sub("[\0-\x1f\x7f-\x9f\ud800-\udfff]", lambda found: ascii(found[0])[1:-1], text)


def out(line: str) -> None:
    click.echo(printable(line))


def say(message: str) -> None:
    """A message for the person. Work goes on even if nobody is there to read it."""
    with contextlib.suppress(OSError):
        click.echo("\n".join(map(printable, message.split("\n"))), err=True)


def offer_page(url: str, no_open: bool, tell: Callable[[str], None] = out) -> None:
    tell(url)
    # Without a display, webbrowser would take over the terminal with a text browser.
    can_show = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & {*os.environ}
    if can_show and not no_open:
        import webbrowser

        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith(('s', 'h')) else 's'}"


@contextlib.contextmanager
def progress(total: int | None, unit: str) -> Iterator[Callable[..., object]]:
    """A bar that shows on a terminal, once the work has taken a second."""
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from tqdm import tqdm

    with tqdm(total=total, unit=unit, delay=1, leave=False) as bar:
        yield bar.update


@contextlib.contextmanager
def reported() -> Iterator[None]:
    """Turns errors into one message each, and data that was skipped into exit code 1."""
    skipped: set[str] = set()

    def show(message: Warning | str, category: type[Warning], *_: object) -> None:
        if category is RecordingWarning and str(message) not in skipped:
            skipped.add(str(message))
            say(f"Warning: {message}")
        elif category is not RecordingWarning:
            say(f"{category.__name__}: {message}")

    try:
        with warnings.catch_warnings(), interruptible():
            warnings.simplefilter("always", RecordingWarning)
            warnings.showwarning = show  # type: ignore[assignment]
            yield
    except WobdemoError as error:
        say(f"Error: {error}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        if error.errno == errno.EPIPE:  # click ends quietly on a closed pipe.
            raise
        say(f"Error: {error.filename or 'the system reports'}: {cause_of(error)}.")
        sys.exit(1)
    if skipped:
        sys.exit(1)
