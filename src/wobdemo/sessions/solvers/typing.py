"""Tasks that take the keyboard: text, chords, and autocomplete."""

import re

from wobdemo.core.dom import Node
from wobdemo.sessions.solvers.base import fill, ordinal, quoted, read, scroll_to, solves, submit
from wobdemo.sessions.solvers.input_driver import InputDriver


@solves("enter-text", "enter-text-dynamic", "enter-text-2")
def enter_text(driver: InputDriver) -> None:
    text = quoted(driver)
    if case := re.search("all (upper|lower) case", driver.instruction):
        text = text.upper() if case[1] == "upper" else text.lower()
    fill(driver, driver.page.one("#tt"), text)
    submit(driver)


@solves("enter-password", "login-user")
def enter_two_fields(driver: InputDriver) -> None:
    texts = re.findall('"(.*?)"', driver.instruction)
    fill(driver, driver.page.first("#username") or driver.page.one("#password"), texts[0])
    driver.chord("tab")
    driver.type(texts[-1])
    submit(driver)


@solves("enter-date")
def enter_date(driver: InputDriver) -> None:
    field = driver.page.one("#tt")
    driver.click((field.left + 10, field.centre[1]))
    driver.type("".join(read(driver, r"(\d\d)/(\d\d)/(\d{4})")))
    submit(driver)


@solves("copy-paste", "copy-paste-2")
def copy_and_paste(driver: InputDriver) -> None:
    areas = driver.page.all("textarea")
    driver.click(areas[ordinal(driver) if len(areas) > 1 else 0])
    driver.chord("ctrl-a")
    driver.chord("ctrl-c")
    driver.click(driver.page.one("#answer-input"))
    driver.chord("ctrl-v")
    submit(driver)


@solves("read-table")
def copy_from_table(driver: InputDriver) -> None:
    (key,) = read(driver, "value of (.*) into")
    cells = driver.page.all("td")
    cell = cells[[cell.text for cell in cells[::2]].index(key) * 2 + 1]
    if cell.text.isalnum():  # One word, which a double click selects.
        driver.click((cell.left + 6, cell.centre[1]), times=2)
        driver.chord("ctrl-c")
        driver.click(driver.page.one("#tt"))
        driver.chord("ctrl-v")
    else:
        fill(driver, driver.page.one("#tt"), cell.text)
    submit(driver)


@solves("use-autocomplete", "use-autocomplete-nodelay")
def use_autocomplete(driver: InputDriver) -> None:
    start, *end = re.findall('"(.*?)"', driver.instruction)
    fill(driver, driver.page.one("#tags"), start)
    items = _suggestions(driver, f"^{re.escape(start)}", f"{re.escape(''.join(end))}$")
    if items[-1].top >= 0 and items[-1].bottom <= 208:
        driver.click((items[-1].left + 12, items[-1].centre[1]))
    else:
        _go_down_and_enter(driver, len(items))
    submit(driver)


@solves("book-flight", "book-flight-nodelay")
def book_flight(driver: InputDriver) -> None:
    wish, origin, destination, month, day = read(
        driver, r"the (\w+) one-way flight from: (.*) to: (.*) on (\d+)/(\d+)/"
    )
    for field, place in (("#flight-from", origin), ("#flight-to", destination)):
        fill(driver, driver.page.one(field), place[:14])
        # By keys, since a pointer that passes over this list makes it wrap and scroll.
        _go_down_and_enter(driver, len(_suggestions(driver, re.escape(place))))
    driver.click(driver.page.one("#datepicker"))
    driver.wait(500, 700)
    for _ in range(12 - int(month)):  # The calendar opens on its last month, December.
        driver.click(driver.page.one(".ui-datepicker-prev"))
    driver.click(driver.page.one("a", str(int(day))))
    driver.wait(500, 600)
    driver.click(driver.page.one("#search"))

    driver.wait(500, 900)
    shown = ".flight-price" if wish == "cheapest" else ".time-duration"
    figures = [[int(n) for n in re.findall(r"\d+", node.text)] for node in driver.page.all(shown)]
    best = figures.index(min(figures))
    pane = driver.page.one("#area")
    driver.click(scroll_to(driver, pane, lambda page: page.all(".flight-price")[best], hidden=18))


def _suggestions(driver: InputDriver, *patterns: str) -> list[Node]:
    """The list's items, down to the first that fits."""
    driver.wait(400, 600)
    items = driver.wait_for(lambda page: page.first(".ui-autocomplete")).all(
        ".ui-menu-item-wrapper"
    )
    fits = [all(re.search(pattern, item.text) for pattern in patterns) for item in items]
    return items[: fits.index(True) + 1]


def _go_down_and_enter(driver: InputDriver, steps: int) -> None:
    for name in [*["down"] * steps, "enter"]:
        driver.chord(name)
