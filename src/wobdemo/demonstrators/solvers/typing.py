"""Tasks that take the keyboard: text, chords, and autocomplete."""

import re

from wobdemo.demonstrators.hand import Hand
from wobdemo.demonstrators.solvers.base import (
    fill,
    ordinal,
    quoted,
    read,
    scroll_to,
    solves,
    submit,
)
from wobdemo.dom import Node


@solves("enter-text", "enter-text-dynamic", "enter-text-2")
def enter_text(hand: Hand) -> None:
    text = quoted(hand)
    if case := re.search("all (upper|lower) case", hand.instruction):
        text = text.upper() if case[1] == "upper" else text.lower()
    fill(hand, hand.page.one("#tt"), text)
    submit(hand)


@solves("enter-password", "login-user")
def enter_two_fields(hand: Hand) -> None:
    texts = re.findall('"(.*?)"', hand.instruction)
    fill(hand, hand.page.first("#username") or hand.page.one("#password"), texts[0])
    hand.chord("tab")
    hand.type(texts[-1])
    submit(hand)


@solves("enter-date")
def enter_date(hand: Hand) -> None:
    field = hand.page.one("#tt")
    hand.click((field.left + 10, field.centre[1]))
    hand.type("".join(read(hand, r"(\d\d)/(\d\d)/(\d{4})")))
    submit(hand)


@solves("copy-paste", "copy-paste-2")
def copy_and_paste(hand: Hand) -> None:
    areas = hand.page.all("textarea")
    hand.click(areas[ordinal(hand) if len(areas) > 1 else 0])
    hand.chord("ctrl-a")
    hand.chord("ctrl-c")
    hand.click(hand.page.one("#answer-input"))
    hand.chord("ctrl-v")
    submit(hand)


@solves("read-table")
def copy_from_table(hand: Hand) -> None:
    (key,) = read(hand, "value of (.*) into")
    cells = hand.page.all("td")
    cell = cells[[cell.text for cell in cells[::2]].index(key) * 2 + 1]
    if cell.text.isalnum():  # One word, which a double click selects.
        hand.click((cell.left + 6, cell.centre[1]), times=2)
        hand.chord("ctrl-c")
        hand.click(hand.page.one("#tt"))
        hand.chord("ctrl-v")
    else:
        fill(hand, hand.page.one("#tt"), cell.text)
    submit(hand)


@solves("use-autocomplete", "use-autocomplete-nodelay")
def use_autocomplete(hand: Hand) -> None:
    start, *end = re.findall('"(.*?)"', hand.instruction)
    fill(hand, hand.page.one("#tags"), start)
    items = _suggestions(hand, f"^{re.escape(start)}", f"{re.escape(''.join(end))}$")
    if items[-1].top >= 0 and items[-1].bottom <= 208:
        hand.click((items[-1].left + 12, items[-1].centre[1]))
    else:
        _go_down_and_enter(hand, len(items))
    submit(hand)


@solves("book-flight", "book-flight-nodelay")
def book_flight(hand: Hand) -> None:
    wish, origin, destination, month, day = read(
        hand, r"the (\w+) one-way flight from: (.*) to: (.*) on (\d+)/(\d+)/"
    )
    for field, place in (("#flight-from", origin), ("#flight-to", destination)):
        fill(hand, hand.page.one(field), place[:14])
        # By keys, since a pointer that passes over this list makes it wrap and scroll.
        _go_down_and_enter(hand, len(_suggestions(hand, re.escape(place))))
    hand.click(hand.page.one("#datepicker"))
    hand.wait(500, 700)
    for _ in range(12 - int(month)):  # The calendar opens on its last month, December.
        hand.click(hand.page.one(".ui-datepicker-prev"))
    hand.click(hand.page.one("a", str(int(day))))
    hand.wait(500, 600)
    hand.click(hand.page.one("#search"))

    hand.wait(500, 900)
    shown = ".flight-price" if wish == "cheapest" else ".time-duration"
    figures = [[int(n) for n in re.findall(r"\d+", node.text)] for node in hand.page.all(shown)]
    best = figures.index(min(figures))
    pane = hand.page.one("#area")
    hand.click(scroll_to(hand, pane, lambda page: page.all(".flight-price")[best], hidden=18))


def _suggestions(hand: Hand, *patterns: str) -> list[Node]:
    """The list's items, down to the first that fits."""
    hand.wait(400, 600)
    items = hand.wait_for(lambda page: page.first(".ui-autocomplete")).all(".ui-menu-item-wrapper")
    fits = [all(re.search(pattern, item.text) for pattern in patterns) for item in items]
    return items[: fits.index(True) + 1]


def _go_down_and_enter(hand: Hand, steps: int) -> None:
    for name in [*["down"] * steps, "enter"]:
        hand.chord(name)
