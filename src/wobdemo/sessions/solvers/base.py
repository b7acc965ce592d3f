"""What solvers share."""

from __future__ import annotations

import re
from collections.abc import Callable

from wobdemo.core.dom import Node, NotFound
from wobdemo.sessions.solvers.input_driver import InputDriver

Solver = Callable[[InputDriver], None]
SOLVERS: dict[str, Solver] = {}


def solves(*tasks: str) -> Callable[[Solver], Solver]:
    def register(solver: Solver) -> Solver:
        SOLVERS.update(dict.fromkeys(tasks, solver))
        return solver

    return register


def read(driver: InputDriver, pattern: str) -> tuple[str, ...]:
    """The pattern's groups in the instruction."""
    if not (match := re.search(pattern, driver.instruction)):
        raise NotFound(pattern)
    return match.groups()


def quoted(driver: InputDriver) -> str:
    return read(driver, '"(.*)"')[0]


def ordinal(driver: InputDriver) -> int:
    """The index that "2nd" and the like stand for."""
    return int(read(driver, r"(\d+)(?:st|nd|rd|th)")[0]) - 1


def submit(driver: InputDriver) -> None:
    page = driver.page
    driver.click(page.first("#subbtn") or page.one("button", "Submit"))


def fill(driver: InputDriver, field: Node, text: str) -> None:
    driver.click(field)
    driver.type(text)


def scroll_to(
    driver: InputDriver, pane: Node, find: Callable[[Node], Node], hidden: int = 0
) -> Node:
    """Turns the wheel over `pane` until the middle of what `find` gives is in view.

    `hidden` is how many pixels at the pane's foot a scrollbar covers.
    """
    while True:
        _, middle = (node := find(driver.page)).centre
        if pane.top + 4 <= middle <= pane.bottom - 4 - hidden:
            return node
        if not pane.holds(*driver.place):
            driver.move(pane)
        driver.scroll(1 if middle > pane.centre[1] else -1)
