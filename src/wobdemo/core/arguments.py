"""Checks for arguments of the public functions. Each raises a UsageError that names one."""

from __future__ import annotations

import numbers
import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

from wobdemo.core.errors import UsageError

StrPath = str | os.PathLike[str]
MAX_SCALE = 4


def check_number(name: str, value: float, lowest: float, highest: float) -> None:
    if not (isinstance(value, numbers.Real) and lowest <= value <= highest):
        raise UsageError(f"{name} must be a number from {lowest} to {highest}, not {value!r}.")


def check_integer(name: str, value: int, lowest: int, highest: int) -> None:
    if not (isinstance(value, numbers.Integral) and lowest <= value <= highest):
        raise UsageError(f"{name} must be an integer from {lowest} to {highest}, not {value!r}.")


def check_choice(name: str, value: object, choices: Collection[object]) -> None:
    if value not in list(choices):
        raise UsageError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def check_fps(fps: float) -> None:
    check_number("fps", fps, 0.01, 120)


def check_seed(seed: int) -> None:
    check_integer("seed", seed, 0, 1 << 52)  # Seeds count up, and must stay exact in JavaScript.


def check_time_limit(time_limit: float) -> None:
    check_number("time_limit", time_limit, 0.1, 86400)


def check_data_mode(data_mode: str) -> None:
    check_choice("data_mode", data_mode, ("train", "test"))


def check_port(name: str, port: int) -> None:
    check_integer(name, port, 0, 65535)


def checked_choices(name: str, given: Any, allowed: tuple[Any, ...]) -> tuple[Any, ...]:
    """An argument that takes None, one value or several, as a tuple."""
    if given is None:
        return ()
    if isinstance(given, str) or not isinstance(given, Iterable):
        given = [given]
    values = tuple(given)
    for value in values:
        check_choice(name, value, allowed)
    return values


def as_paths(given: StrPath | Iterable[StrPath]) -> list[str]:
    """An argument that takes one path or several, as a list."""
    return [os.fspath(one) for one in ([given] if isinstance(given, str | os.PathLike) else given)]


def checked_pages(given: StrPath | Iterable[StrPath]) -> list[Path]:
    """The paths in a `page` argument."""
    pages = [Path(page).expanduser() for page in as_paths(given)]
    for page in pages:
        if not page.is_file():
            raise UsageError(f"{page}: no such page. Give --page an existing .html file.")
    return pages
