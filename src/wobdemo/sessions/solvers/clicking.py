"""Tasks that take clicks alone."""

import math

from wobdemo.sessions.solvers.base import ordinal, quoted, read, solves, submit
from wobdemo.sessions.solvers.input_driver import InputDriver


@solves("click-test")
def click_the_button(driver: InputDriver) -> None:
    submit(driver)


@solves("click-button")
def click_button(driver: InputDriver) -> None:
    driver.click(driver.page.one("button", quoted(driver)))


@solves("click-link")
def click_link(driver: InputDriver) -> None:
    driver.click(driver.page.one(".alink", quoted(driver)))


@solves("click-dialog", "click-dialog-2")
def click_dialog(driver: InputDriver) -> None:
    label, page = quoted(driver), driver.page
    driver.click(
        page.one(".ui-dialog-titlebar-close") if label == "x" else page.one("button", label)
    )


@solves("click-tab")
def click_tab(driver: InputDriver) -> None:
    driver.click(driver.page.one("a", *read(driver, r"(Tab #\d)")))


@solves("click-tab-2", "click-tab-2-easy", "click-tab-2-medium")
def find_link_in_tabs(driver: InputDriver) -> None:
    unopened = driver.page.all(".ui-tabs-anchor")[1:]
    while not (link := driver.page.first(".alink", quoted(driver))) and unopened:
        driver.click(unopened.pop(0))
        driver.wait(200, 400)
    driver.click(link)


@solves("click-checkboxes", "click-checkboxes-large", "click-checkboxes-transfer", "click-option")
def tick_boxes(driver: InputDriver) -> None:
    wanted = read(driver, "Select (.*) and click")[0].split(", ")
    for label in driver.page.all("label"):
        if label.all_text in wanted:
            driver.click(label.children[0])
    submit(driver)


@solves("click-collapsible", "click-collapsible-nodelay")
def expand_section(driver: InputDriver) -> None:
    driver.click(driver.page.one("h3"))
    driver.wait(500, 700)
    submit(driver)


@solves("focus-text")
def focus_text(driver: InputDriver) -> None:
    driver.click(driver.page.one("input_text"))


@solves("focus-text-2")
def focus_nth_text(driver: InputDriver) -> None:
    driver.click(driver.page.all("input_text")[ordinal(driver)])


@solves("choose-list")
def choose_from_list(driver: InputDriver) -> None:
    (wanted,) = read(driver, "Select (.*) from the list")
    driver.click(driver.page.one("select"))
    driver.wait(150, 300)
    driver.click(driver.page.one("option", wanted))
    submit(driver)


@solves("use-spinner")
def use_spinner(driver: InputDriver) -> None:
    wanted = int(*read(driver, r"Select (-?\d+)"))
    arrow = driver.page.one(".ui-spinner-up" if wanted > 0 else ".ui-spinner-down")
    driver.click(arrow, times=abs(wanted))
    submit(driver)


@solves("click-test-2")
def click_button_one(driver: InputDriver) -> None:
    one, two = driver.page.one("#subbtn"), driver.page.one("#subbtn2")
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
    driver.click(min(free, key=lambda point: math.dist(point, one.centre)))
