"""Tasks that take the wheel."""

import re

from wobdemo.demonstrators.hand import Hand
from wobdemo.demonstrators.solvers.base import fill, read, scroll_to, solves, submit


@solves("scroll-text")
def read_last_word(hand: Hand) -> None:
    _scroll_to_end(hand, 1)
    last_word = hand.page.one("#text-area").value.split()[-1]
    fill(hand, hand.page.one("#answer-input"), re.sub(r"\W", "", last_word))
    submit(hand)


@solves("scroll-text-2")
def scroll_to_top_or_bottom(hand: Hand) -> None:
    _scroll_to_end(hand, 1 if "bottom" in hand.instruction else -1)
    submit(hand)


@solves("click-scroll-list")
def choose_from_scroll_list(hand: Hand) -> None:
    (wanted,) = read(hand, "Select (.*) from the scroll list")
    pane = hand.page.one("select")
    # Names may hold commas themselves, so the options are looked for in the instruction.
    names = [
        option.text for option in pane.all("option") if f", {option.text}, " in f", {wanted}, "
    ]
    for count, name in enumerate(names):
        option = scroll_to(hand, pane, lambda page, name=name: page.one("option", name))  # type: ignore[misc]
        with hand.holding("ctrl" if count else None):
            hand.click((option.left + 30, option.centre[1]))
    submit(hand)


def _scroll_to_end(hand: Hand, direction: int) -> None:
    hand.move(hand.page.one("#text-area"))
    before = None
    while (now := hand.page.one("#text-area").fields.get("scrollTop", 0)) != before:
        before = now
        hand.scroll(2 * direction)
