"""Tasks that take the wheel."""

import re

from wobdemo.sessions.solvers.base import fill, read, scroll_to, solves, submit
from wobdemo.sessions.solvers.input_driver import InputDriver


@solves("scroll-text")
def read_last_word(driver: InputDriver) -> None:
    _scroll_to_end(driver, 1)
    last_word = driver.page.one("#text-area").value.split()[-1]
    fill(driver, driver.page.one("#answer-input"), re.sub(r"\W", "", last_word))
    submit(driver)


@solves("scroll-text-2")
def scroll_to_top_or_bottom(driver: InputDriver) -> None:
    _scroll_to_end(driver, 1 if "bottom" in driver.instruction else -1)
    submit(driver)


@solves("click-scroll-list")
def choose_from_scroll_list(driver: InputDriver) -> None:
    (wanted,) = read(driver, "Select (.*) from the scroll list")
    pane = driver.page.one("select")
    # Names may hold commas themselves, so the options are looked for in the instruction.
    names = [
        option.text for option in pane.all("option") if f", {option.text}, " in f", {wanted}, "
    ]
    for count, name in enumerate(names):
        option = scroll_to(driver, pane, lambda page, name=name: page.one("option", name))  # type: ignore[misc]
        with driver.holding("ctrl" if count else None):
            driver.click((option.left + 30, option.centre[1]))
    submit(driver)


def _scroll_to_end(driver: InputDriver, direction: int) -> None:
    driver.move(driver.page.one("#text-area"))
    before = None
    while (now := driver.page.one("#text-area").fields.get("scrollTop", 0)) != before:
        before = now
        driver.scroll(2 * direction)
