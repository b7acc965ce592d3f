"""Tasks that take drags: of boxes, of sliders, and over text."""

from wobdemo.demonstrators.hand import Hand
from wobdemo.demonstrators.solvers.base import ordinal, read, solves, submit


@solves("drag-box")
def drag_box(hand: Hand) -> None:
    hand.drag(hand.page.one("#draggableSmall").centre, hand.page.one("#draggableLarge").centre)
    submit(hand)


@solves("drag-items")
def drag_item_in_list(hand: Hand) -> None:
    name, where = read(hand, "Drag (.*?) ((?:to|up|down) .*)")
    items = hand.page.all("li")
    now = [item.all_text for item in items].index(name)
    places = {"top": 0, "bottom": len(items) - 1, "up": now - 1, "down": now + 1}
    named = [place for word, place in places.items() if word in where]
    place = named[0] if named else ordinal(hand)
    x, y = items[place].centre
    hand.drag(items[now].centre, (x, y + (5 if place > now else -5)))


@solves("use-slider")
def use_slider(hand: Hand) -> None:
    wanted = int(*read(hand, r"Select (-?\d+)"))
    track = hand.page.one("#slider")
    right, down = (0, -1) if track.height > track.width else (1, 0)

    def shortfall() -> int:
        return wanted - int(hand.page.one("#val").text)

    hand.move(hand.page.one(".ui-slider-handle"))
    hand.wait(60, 120)
    hand.press()
    direction = 1 if shortfall() > 0 else -1
    while (left := shortfall() * direction) > 0:
        step = direction * min(3, 1 + left // 6)
        hand.wait(24, 40)
        hand.point(hand.place[0] + right * step, hand.place[1] + down * step)
    hand.wait(80, 140)
    hand.release()
    while missing := shortfall():  # A short track has fewer pixels than values.
        hand.chord("up" if missing > 0 else "down")
    submit(hand)


@solves("highlight-text", "highlight-text-2")
def highlight_text(hand: Hand) -> None:
    text = hand.page.one("#randomText")
    if paragraphs := text.all("p"):
        text = paragraphs[ordinal(hand)]
    hand.drag((text.left, text.top + 5), (text.right - 1, text.bottom - 5))
    submit(hand)
