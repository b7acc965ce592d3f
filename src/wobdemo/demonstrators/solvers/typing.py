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
    _take_suggestion(hand, f"^{re.escape(start)}", f"{re.escape(''.join(end))}$")
    submit(hand)


@solves("book-flight", "book-flight-nodelay")
def book_flight(hand: Hand) -> None:
    wish, origin, destination, month, day = read(
        hand, r"the (\w+) one-way flight from: (.*) to: (.*) on (\d+)/(\d+)/"
    )
    for field, place in (("#flight-from", origin), ("#flight-to", destination)):
        fill(hand, hand.page.one(field), place[:14])
        _take_suggestion(hand, re.escape(place))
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


def _take_suggestion(hand: Hand, *patterns: str) -> None:
    def fits(item: Node) -> bool:
        return all(re.search(pattern, item.text) for pattern in patterns)

    hand.wait(400, 600)
    menu = hand.wait_for(lambda page: page.first(".ui-autocomplete"))
    items = menu.all(".ui-menu-item-wrapper")
    place = next((n for n, item in enumerate(items) if fits(item)), 0)
    if items[place].top >= 0 and items[place].bottom <= min(208, menu.bottom):
        hand.move((items[place].left + 12, items[place].centre[1]))
        # Passing over a half-hidden item scrolls the list, and then keys are the surer way.
        if hand.page.one(f"#{items[place].id}").holds(*hand.place):
            return hand.click()
    hand.move((hand.place[0], 20))  # Out of the list, whose hovered item would be the start.
    for _ in range(len(items) + 1):
        hand.chord("down")
        if (active := hand.page.first(".ui-state-active")) and fits(active):
            break
    hand.chord("enter")
