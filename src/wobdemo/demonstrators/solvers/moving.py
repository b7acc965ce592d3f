"""Tasks whose targets move, or that depend on timing."""

from wobdemo.demonstrators.hand import Hand
from wobdemo.demonstrators.solvers.base import solves


@solves("chase-circle")
def chase_circle(hand: Hand) -> None:
    while True:
        (x, y), (to_x, to_y) = hand.place, hand.page.one("#circ").centre
        hand.point(x + (to_x - x) * 0.35, y + (to_y - y) * 0.35)
        hand.wait(28, 36)


@solves("moving-items")
def click_moving_circles(hand: Hand) -> None:
    while True:
        circles = [node for node in hand.page.all("circle") if 12 < node.centre[0] < 145]
        if not circles:
            hand.wait(60)
            continue
        # The pointer goes there, then catches up with where the circle has got to meanwhile.
        for haste in (2, 4):
            x, y = hand.page.one(f"#{circles[0].id}").centre
            hand.move((x, min(y, 200)), haste)
        hand.press()
        hand.wait(40, 60)
        hand.release()
