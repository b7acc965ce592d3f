"""What solvers share."""

from __future__ import annotations

import re
from collections.abc import Callable

from wobdemo.demonstrators.hand import Hand
from wobdemo.dom import Node, NotFound

Solver = Callable[[Hand], None]
SOLVERS: dict[str, Solver] = {}


def solves(*tasks: str) -> Callable[[Solver], Solver]:
    def register(solver: Solver) -> Solver:
        SOLVERS.update(dict.fromkeys(tasks, solver))
        return solver

    return register


def read(hand: Hand, pattern: str) -> tuple[str, ...]:
    """The pattern's groups in the instruction."""
    if not (match := re.search(pattern, hand.instruction)):
        raise NotFound(pattern)
    return match.groups()


def quoted(hand: Hand) -> str:
    return read(hand, '"(.*)"')[0]


def ordinal(hand: Hand) -> int:
    """The index that "2nd" and the like stand for."""
    return int(read(hand, r"(\d+)(?:st|nd|rd|th)")[0]) - 1


def submit(hand: Hand) -> None:
    page = hand.page
    hand.click(page.first("#subbtn") or page.one("button", "Submit"))


def fill(hand: Hand, field: Node, text: str) -> None:
    hand.click(field)
    hand.type(text)


def scroll_to(hand: Hand, pane: Node, find: Callable[[Node], Node], hidden: int = 0) -> Node:
    """Turns the wheel over `pane` until the middle of what `find` gives is in view.

    `hidden` is how many pixels at the pane's foot a scrollbar covers.
    """
    while True:
        _, middle = (node := find(hand.page)).centre
        if pane.top + 4 <= middle <= pane.bottom - 4 - hidden:
            return node
        if not pane.holds(*hand.place):
            hand.move(pane)
        hand.scroll(1 if middle > pane.centre[1] else -1)
