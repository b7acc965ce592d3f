"""Checks for arguments of the public functions. Each raises a UsageError that names one."""

from __future__ import annotations

import numbers
from collections.abc import Collection

from wobdemo.core.errors import UsageError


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
