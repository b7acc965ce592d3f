"""Tasks whose targets move, or that depend on timing."""

from wobdemo.sessions.solvers.base import solves
from wobdemo.sessions.solvers.input_driver import InputDriver


@solves("chase-circle")
def chase_circle(driver: InputDriver) -> None:
    while True:
        (x, y), (to_x, to_y) = driver.place, driver.page.one("#circ").centre
        driver.point(x + (to_x - x) * 0.35, y + (to_y - y) * 0.35)
        driver.wait(28, 36)


@solves("moving-items")
def click_moving_circles(driver: InputDriver) -> None:
    while True:
        circles = [node for node in driver.page.all("circle") if 12 < node.centre[0] < 145]
        if not circles:
            driver.wait(60)
            continue
        # The pointer goes there, then catches up with where the circle has got to meanwhile.
        for haste in (2, 4):
            x, y = driver.page.one(f"#{circles[0].id}").centre
            driver.move((x, min(y, 200)), haste)
        driver.press()
        driver.wait(40, 60)
        driver.release()
