"""Nested menus, which open when the pointer rests on an item."""

import numpy as np
from numpy.typing import NDArray

from wobdemo.core.dom import Node
from wobdemo.core.screen import Frame
from wobdemo.sessions.solvers.base import quoted, read, solves
from wobdemo.sessions.solvers.input_driver import InputDriver

_ITEM = ".ui-menu-item-wrapper"
_ICON_PIXELS = 16


@solves("click-menu")
def follow_menu_path(driver: InputDriver) -> None:
    *parents, leaf = read(driver, "Select (.*)")[0].split(">")
    for depth, name in enumerate(parents):
        item = driver.page.one(_ITEM, name)
        if depth:
            _enter_submenu(driver, item)
        driver.hover(item, straight=depth > 0)
    item = driver.page.one(_ITEM, leaf)
    if parents:
        _enter_submenu(driver, item)
    driver.move(item, straight=bool(parents))
    driver.click()


@solves("click-menu-2")
def find_menu_item(driver: InputDriver) -> None:
    driver.click(driver.page.one("button", quoted(driver)))
    driver.pause(200, 400)
    item = _wanted_item(driver)
    if item:
        driver.click(item)
        return
    driver.hover(driver.page.one("", "Playback"))
    item = _wanted_item(driver)
    if item:
        _enter_submenu(driver, item)
        driver.move(item, straight=True)
        driver.click()


def _enter_submenu(driver: InputDriver, item: Node) -> None:
    """Moves sideways into the item's menu. A diagonal would cross other items and close it."""
    driver.move((driver.aim(item)[0], driver.position[1]), straight=True)


def _wanted_item(driver: InputDriver) -> Node | None:
    """Returns the open item with the label or the icon that the instruction shows."""
    page = driver.page
    if "labeled" in driver.instruction:
        (label,) = read(driver, 'labeled "(.*)"')
        return next((item for item in page.all(_ITEM) if item.all_text == label), None)

    frame = driver.next_frame()
    instruction = _dark_pixels(frame[: int(page.one("#area").top)])
    windows = np.lib.stride_tricks.sliding_window_view(instruction, (_ICON_PIXELS, _ICON_PIXELS))
    for item in page.all(_ITEM):
        for icon in item.all(".ui-icon"):
            left, top = int(icon.left + 0.5), int(icon.top + 0.5)
            shape = _dark_pixels(frame[top : top + _ICON_PIXELS, left : left + _ICON_PIXELS])
            if shape.shape != windows.shape[2:] or not shape.any():
                continue
            if (windows != shape).sum(axis=(2, 3)).min() <= 3:
                return item
    return None


def _dark_pixels(picture: Frame) -> NDArray[np.bool_]:
    """Uses the red channel, in which the instruction's yellow is as light as the menu's grey."""
    return picture[..., 0] < 128
