"""Tasks that take clicks alone."""

import math

from wobdemo.demonstrators.hand import Hand
from wobdemo.demonstrators.solvers.base import ordinal, quoted, read, solves, submit


@solves("click-test")
def click_the_button(hand: Hand) -> None:
    submit(hand)


@solves("click-button")
def click_button(hand: Hand) -> None:
    hand.click(hand.page.one("button", quoted(hand)))


@solves("click-link")
def click_link(hand: Hand) -> None:
    hand.click(hand.page.one(".alink", quoted(hand)))


@solves("click-dialog", "click-dialog-2")
def click_dialog(hand: Hand) -> None:
    label, page = quoted(hand), hand.page
    hand.click(page.one(".ui-dialog-titlebar-close") if label == "x" else page.one("button", label))


@solves("click-tab")
def click_tab(hand: Hand) -> None:
    hand.click(hand.page.one("a", *read(hand, r"(Tab #\d)")))


@solves("click-tab-2", "click-tab-2-easy", "click-tab-2-medium")
def find_link_in_tabs(hand: Hand) -> None:
    unopened = hand.page.all(".ui-tabs-anchor")[1:]
    while not (link := hand.page.first(".alink", quoted(hand))) and unopened:
        hand.click(unopened.pop(0))
        hand.wait(200, 400)
    hand.click(link)


@solves("click-checkboxes", "click-checkboxes-large", "click-checkboxes-transfer", "click-option")
def tick_boxes(hand: Hand) -> None:
    wanted = read(hand, "Select (.*) and click")[0].split(", ")
    for label in hand.page.all("label"):
        if label.all_text in wanted:
            hand.click(label.children[0])
    submit(hand)


@solves("click-collapsible", "click-collapsible-nodelay")
def expand_section(hand: Hand) -> None:
    hand.click(hand.page.one("h3"))
    hand.wait(500, 700)
    submit(hand)


@solves("focus-text")
def focus_text(hand: Hand) -> None:
    hand.click(hand.page.one("input_text"))


@solves("focus-text-2")
def focus_nth_text(hand: Hand) -> None:
    hand.click(hand.page.all("input_text")[ordinal(hand)])


@solves("choose-list")
def choose_from_list(hand: Hand) -> None:
    (wanted,) = read(hand, "Select (.*) from the list")
    hand.click(hand.page.one("select"))
    hand.wait(150, 300)
    hand.click(hand.page.one("option", wanted))
    submit(hand)


@solves("use-spinner")
def use_spinner(hand: Hand) -> None:
    wanted = int(*read(hand, r"Select (-?\d+)"))
    arrow = hand.page.one(".ui-spinner-up" if wanted > 0 else ".ui-spinner-down")
    hand.click(arrow, times=abs(wanted))
    submit(hand)


@solves("click-test-2")
def click_button_one(hand: Hand) -> None:
    one, two = hand.page.one("#subbtn"), hand.page.one("#subbtn2")
    # Button TWO may lie on top of most of it.
    grid = [
        (one.left + x, one.top + y)
        for x in range(1, int(one.width))
        for y in range(1, int(one.height))
    ]
    free = [
        (x, y)
        for x, y in grid
        if not (two.holds(x + 1, y + 1) or two.holds(x - 1, y - 1) or two.holds(x, y))
    ]
    hand.click(min(free, key=lambda point: math.dist(point, one.centre)))
