"""Tasks that take drags: of boxes, of sliders, and over text."""

from wobdemo.sessions.solvers.base import ordinal, read, solves, submit
from wobdemo.sessions.solvers.input_driver import InputDriver


@solves("drag-box")
def drag_box(driver: InputDriver) -> None:
    driver.drag(
        driver.page.one("#draggableSmall").centre, driver.page.one("#draggableLarge").centre
    )
    submit(driver)


@solves("drag-items")
def drag_item_in_list(driver: InputDriver) -> None:
    name, where = read(driver, "Drag (.*?) ((?:to|up|down) .*)")
    items = driver.page.all("li")
    now = [item.all_text for item in items].index(name)
    places = {"top": 0, "bottom": len(items) - 1, "up": now - 1, "down": now + 1}
    named = [place for word, place in places.items() if word in where]
    place = named[0] if named else ordinal(driver)
    x, y = items[place].centre
    driver.drag(items[now].centre, (x, y + (5 if place > now else -5)))


@solves("use-slider")
def use_slider(driver: InputDriver) -> None:
    wanted = int(*read(driver, r"Select (-?\d+)"))
    track = driver.page.one("#slider")
    right, down = (0, -1) if track.height > track.width else (1, 0)

    def shortfall() -> int:
        return wanted - int(driver.page.one("#val").text)

    driver.move(driver.page.one(".ui-slider-handle"))
    driver.wait(60, 120)
    driver.press()
    direction = 1 if shortfall() > 0 else -1
    while (left := shortfall() * direction) > 0:
        step = direction * min(3, 1 + left // 6)
        driver.wait(24, 40)
        driver.point(driver.place[0] + right * step, driver.place[1] + down * step)
    driver.wait(80, 140)
    driver.release()
    while missing := shortfall():  # A short track has fewer pixels than values.
        driver.chord("up" if missing > 0 else "down")
    submit(driver)


@solves("highlight-text", "highlight-text-2")
def highlight_text(driver: InputDriver) -> None:
    text = driver.page.one("#randomText")
    if paragraphs := text.all("p"):
        text = paragraphs[ordinal(driver)]
    driver.drag((text.left, text.top + 5), (text.right - 1, text.bottom - 5))
    submit(driver)
