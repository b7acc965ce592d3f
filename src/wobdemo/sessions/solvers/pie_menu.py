"""The pie menu, which unfolds from a button in its middle."""

from wobdemo.sessions.solvers.base import quoted, solves
from wobdemo.sessions.solvers.input_driver import InputDriver


@solves("click-pie", "click-pie-nodelay")
def choose_from_pie_menu(driver: InputDriver) -> None:
    middle_x, middle_y = driver.page.one("tspan", "+").centre
    driver.click(driver.near((middle_x, middle_y), 8))
    driver.pause(200, 400)
    driver.wait_until_still()
    x, y = driver.page.one("tspan", quoted(driver)).centre
    if abs(x - middle_x) < 5 and y > middle_y:
        # The lowest item starts out selected, and then only its slice takes a click, not its label.
        driver.click(driver.near((x + driver.random.choice([-16, 16]), y + 5), 3))
    else:
        driver.click(driver.near((x, y), 5))
