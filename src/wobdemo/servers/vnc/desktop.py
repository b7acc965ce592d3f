"""The 1024x768 screen that viewers see: the task in its 2017 place, and a panel beside it."""

from __future__ import annotations

import functools
import textwrap

import numpy as np
from PIL import Image, ImageDraw

from wobdemo.core.fonts import font
from wobdemo.core.screen import SCREEN, TASK_ON_SCREEN, Box, Frame
from wobdemo.sessions.live.display import Client, View

PANEL = Box(190, 75, 330, 210)
_BACKGROUND = (23, 26, 31)
_COVER_WORDS = {
    "waiting": "Click to start",
    "paused": "Paused:\nclick to go on",
    "finished": "Finished",
}


def background() -> Frame:
    return np.full((SCREEN.height, SCREEN.width, 3), _BACKGROUND, np.uint8)


def parts(view: View, seat: Client) -> list[tuple[Box, Frame]]:
    """The parts that change. One that has not changed is the same array again."""
    task = _cover(_COVER_WORDS.get(view.phase, "")) if view.frame is None else view.frame
    return [(TASK_ON_SCREEN, task), (PANEL, _panel(_panel_text(view, seat)))]


def _panel_text(view: View, seat: Client) -> str:
    left = reward = "-"
    if view.time_limit_ms and view.phase in ("running", "paused"):
        left = f"{-(-max(0, view.time_limit_ms - view.time_ms) // 1000)} s"
    if last := view.last:
        reward = "unknown" if last.reward is None else f"{last.reward:.2f} ({last.outcome})"
        reward += ", discarded" if last.discarded else ""
    notice = view.notice if view.controller in (None, seat) else "Another window has control."
    lines = [
        " ".join(view.task.split()),
        f"Time left: {left}",
        f"Last reward: {reward}",
        f"Episodes: {view.done}" + (f" of {view.goal}" if view.goal else ""),
        *textwrap.wrap(notice, 42, max_lines=4),
    ]
    return "\n".join(lines)


@functools.lru_cache(maxsize=8)
def _panel(words: str) -> Frame:
    image = Image.new("RGB", (PANEL.width, PANEL.height), _BACKGROUND)
    ImageDraw.Draw(image).multiline_text((0, 0), words, "white", font(16), spacing=9)
    return np.asarray(image)


@functools.cache
def _cover(words: str) -> Frame:
    _, _, width, height = TASK_ON_SCREEN
    image = Image.new("RGB", (width, height), "#2c313a")
    middle = width / 2, height / 2
    ImageDraw.Draw(image).multiline_text(middle, words, "white", font(18), "mm", align="center")
    return np.asarray(image)


@functools.cache
def cursor() -> tuple[Frame, Frame]:
    """An arrow's pixels, and which of them show. Some viewers draw no pointer until sent one."""
    image = Image.new("RGBA", (12, 18))
    outline = [(0, 0), (0, 15), (4, 12), (6, 17), (9, 16), (7, 11), (11, 11)]
    ImageDraw.Draw(image).polygon(outline, "black", "white")
    pixels = np.asarray(image)
    return pixels[..., :3], pixels[..., 3]
