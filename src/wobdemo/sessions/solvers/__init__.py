"""Scripted solvers. Each reads the instruction and the DOM, and acts only through a InputDriver."""

from wobdemo.sessions.solvers import clicking, dragging, moving, scrolling, typing
from wobdemo.sessions.solvers.base import SOLVERS, Solver

__all__ = ["clicking", "dragging", "moving", "scrolling", "solvers", "typing"]


def solvers() -> dict[str, Solver]:
    return SOLVERS
