"""Results go to stdout with `out`, and messages to stderr with `say`."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Sequence

import click


def printable(text: str) -> str:
    """Escapes control characters, so that a recording's text cannot steer the terminal."""
    return re.sub("[\0-\x1f\x7f-\x9f\ud800-\udfff]", lambda found: ascii(found[0])[1:-1], text)


def out(line: str) -> None:
    click.echo(printable(line))


def say(message: str) -> None:
    """Work goes on even if stderr is closed."""
    with contextlib.suppress(OSError):
        click.echo("\n".join(map(printable, message.split("\n"))), err=True)


def out_table(rows: Sequence[Sequence[object]], text_columns: int = 1) -> None:
    """The first columns are aligned to the left, and the others to the right."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = [
            cell.ljust(width) if column < text_columns else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        ]
        out("  ".join(padded))
