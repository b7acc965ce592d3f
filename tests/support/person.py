"""Stands in for a person at the recorder page, in a browser of its own."""

import base64
import io

import numpy as np
from PIL import Image

from wobdemo.core import tasks
from wobdemo.core.dom import Node
from wobdemo.core.episode_info import EpisodeSetup


class AtThePage:
    def __init__(self, page, url, phase="waiting"):
        self.page = page
        page.goto(url)
        self.wait_for_phase(phase)

    def wait_for_phase(self, phase):
        self.page.wait_for_selector(f"body[data-phase={phase}]", state="attached")

    def start(self, task=None):
        self.page.click("#start")
        self.wait_for_task(task)

    def wait_for_task(self, task=None):
        if task:
            self.page.wait_for_selector(f"#task-name:text-is('{task}')")
        self.page.wait_for_selector("#cover", state="hidden")

    def place(self, target):
        x, y = (int(n) for n in (target.centre if isinstance(target, Node) else target))
        box = self.page.locator("#task").bounding_box()
        scale = box["width"] / 160
        return box["x"] + (x + 0.5) * scale, box["y"] + (y + 0.5) * scale

    def click(self, target, **how):
        self.page.mouse.move(*self.place(target), steps=3)
        self.page.wait_for_timeout(150)
        self.page.mouse.click(*self.place(target), delay=40, **how)
        self.page.wait_for_timeout(150)

    def drag(self, start, end):
        self.page.mouse.move(*self.place(start))
        self.page.mouse.down()
        self.page.mouse.move(*self.place(end), steps=8)
        self.page.mouse.up()

    def picture(self):
        address = self.page.locator("#task").evaluate("canvas => canvas.toDataURL()")
        png = base64.b64decode(address.partition(",")[2])
        return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"))


def preview(runtime, task, seed):
    """The instruction and the layout that a seed gives: what a person would see for themselves."""
    opening = runtime.begin(tasks.resolve(str(task)), EpisodeSetup(seed))
    return opening.instruction, Node(runtime.dom())
