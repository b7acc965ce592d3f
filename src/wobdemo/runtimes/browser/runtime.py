"""Runs episodes in a tab. The same input at the same task times always does the same."""

from __future__ import annotations

import functools
import json
import logging
from pathlib import Path
from typing import Any

from wobdemo.core.dom import Dom
from wobdemo.core.episode_info import EpisodeResult, EpisodeSetup, EpisodeStart
from wobdemo.core.errors import RuntimeLost, WobdemoError
from wobdemo.core.events import Event, KeyEvent, PointerEvent
from wobdemo.core.screen import MAX_TASK_SIZE, MINIWOB_SIZE, Frame, Size
from wobdemo.core.tasks import Task
from wobdemo.runtimes.browser.finder import find_browser
from wobdemo.runtimes.browser.keyboard import Keyboard
from wobdemo.runtimes.browser.mouse import Mouse
from wobdemo.runtimes.browser.page_files import page_hash, style_images
from wobdemo.runtimes.browser.tab import PageError, Tab

log = logging.getLogger(__name__)

_MAX_REHOVERS = 3  # A page may move things away from under the pointer for ever.
_EPISODES_A_BROWSER = 200  # Chromium keeps about 25 kB of every page that it has shown.


class BrowserRuntime:
    runs_in_real_time = False
    starts_episodes_itself = False

    def __init__(self) -> None:
        self.browser = find_browser()
        self.result: EpisodeResult | None = None
        self._tab: Tab | None = None
        self._episodes = 0
        self._size = MINIWOB_SIZE
        self._measured: dict[tuple[Path, str], Size] = {}
        self._warned: set[Path] = set()
        self._fonts: str | None = None
        self._time_ms = self._page_time_ms = self._quiet_until_ms = 0
        self._last_frame: Frame | None = None
        self._at_rest: Frame | None = None
        self._mouse, self._keyboard = Mouse(), Keyboard()
        self._over_scrollbar = self._holding_scrollbar = False

    def begin(self, task: Task, setup: EpisodeSetup) -> EpisodeStart:
        """Loads a fresh page, since a used one leaks text and timers.

        Replaces a browser that has died, or has grown with use.
        """
        page_sha256 = page_hash(task)
        if self._episodes >= _EPISODES_A_BROWSER:
            self.close()
        if self._tab:
            try:
                return self._begin(task, setup, page_sha256)
            except RuntimeLost:
                self.close()
        self._tab, self._episodes, self._mouse = Tab(self.browser), 0, Mouse()
        return self._begin(task, setup, page_sha256)

    def advance(self, time_ms: int) -> int:
        if time_ms >= self._quiet_until_ms:
            self._run_page_until(time_ms)
        elif not self.result:  # Nothing is due, so the page need not hear of it yet.
            self._time_ms = max(self._time_ms, time_ms)
        return self._time_ms

    def send(self, event: Event) -> None:
        self._run_page_until(self._time_ms)
        if self.result:  # The second half of a double click would start the page's next episode.
            return
        if isinstance(event, KeyEvent):
            if params := self._keyboard.translate(event):
                self._open_tab.dispatch("Input.dispatchKeyEvent", params)
                self._settle("settle()")
        else:
            self._point(PointerEvent(*self._size.box.clamp(event.x, event.y), event.buttonmask))

    def frame(self) -> Frame:
        # What the browser does by itself after an input may take it one frame more.
        if self._at_rest is None:
            frame = self._open_tab.frame()
            self._at_rest = frame if frame is self._last_frame else None
            self._last_frame = frame
            return frame
        return self._at_rest

    def dom(self, aim: tuple[int, int] | None = None) -> Dom | None:
        # Input mostly follows. Bringing the page's clock up to date here saves it a round trip.
        tree, caught_up = self.evaluate(f"wobdemo.dom({json.dumps(aim)}, {self._time_ms})")
        self._page_time_ms = self._time_ms if caught_up else self._page_time_ms
        dom: Dom | None = json.loads(tree)
        return dom

    def evaluate(self, expression: str) -> Any:
        return self._open_tab.run(expression)

    def close(self) -> None:
        if self._tab:
            self._tab.close()
            self._tab = None

    @property
    def _open_tab(self) -> Tab:
        if self._tab is None:
            raise RuntimeLost("The browser has been closed. Begin a new episode.")
        return self._tab

    def _begin(self, task: Task, setup: EpisodeSetup, page_sha256: str) -> EpisodeStart:
        size = setup.size or task.size or self._measured.get((task.page, page_sha256))
        if size is None:
            self._begin(task, EpisodeSetup(0, size=MINIWOB_SIZE), "")
            width, height = self.evaluate("wobdemo.pageSize()")
            size = Size(min(width, MAX_TASK_SIZE.width), min(height, MAX_TASK_SIZE.height))
            self._measured[task.page, page_sha256] = size
        tab, self._size = self._open_tab, size
        self._episodes += 1
        self._release_buttons()
        self.result, self._time_ms, self._holding_scrollbar = None, 0, False
        self._mouse, self._keyboard = Mouse(), Keyboard()
        tab.open(task.page, f"seed={setup.seed}&epoch={setup.epoch_ms}", size, not task.built_in)
        arguments = json.dumps(
            [
                setup.seed,
                setup.data_mode,
                setup.time_limit_ms,
                style_images(task),
                not task.built_in,
            ]
        )
        try:
            instruction, time_limit_ms, content = tab.run(f"wobdemo.begin(...{arguments})")
        except PageError as error:
            raise WobdemoError(
                f"{task.page}: the episode does not start: {error}. A task page loads"
                " ../core/core.js, defines genProblem(), and has a #query element."
            ) from None
        cropped = content and (content[0] > size.width + 4 or content[1] > size.height + 4)
        if cropped and page_sha256 and task.page not in self._warned:
            self._warned.add(task.page)
            log.warning("%s: content is out of reach. Use --size %s.", task.page, Size(*content))
        self._fonts = self._fonts or tab.run("wobdemo.measureFonts()")
        tab.frame()  # Input is dropped until a page has been drawn.
        self._settle("settle()")
        return EpisodeStart(
            instruction,
            setup.seed,
            setup.data_mode,
            time_limit_ms,
            setup.epoch_ms,
            version=_version_of("wobdemo"),
            miniwob=_version_of("miniwob"),
            browser=self.browser.version,
            page=None if task.built_in else str(task.page),
            page_sha256=page_sha256,
            fonts=self._fonts,
            size=size,
        )

    def _run_page_until(self, time_ms: int) -> None:
        while not self.result and self._page_time_ms < time_ms:
            self._settle(f"advance({time_ms})")

    def _release_buttons(self) -> None:
        """The browser remembers held buttons, and where the pointer is, from page to page."""
        if place := self._mouse.place:
            for params in self._mouse.clicks(PointerEvent(*place), self._time_ms):
                self._dispatch_mouse(params)
            self._dispatch_mouse(self._mouse.move(-1, -1))

    def _point(self, event: PointerEvent) -> None:
        x, y = event.x, event.y
        if (x, y) != self._mouse.place:
            params = self._mouse.move(x, y)
            if self._holding_scrollbar:
                self._settle(f"dragScrollbar({x}, {y})")
            else:
                self._dispatch_mouse(params)
                self._settle(f"pointAt({x}, {y})")
        for params in self._mouse.clicks(event, self._time_ms):
            if not self.result:
                self._click(params, x, y)
        for right, down in self._mouse.notches(event):
            if not self.result:
                self._settle(f"wheel({right}, {down})")

    def _click(self, params: dict[str, Any], x: int, y: int) -> None:
        # Native scrollbars move with real frames, which a replay cannot repeat. Ours is a script.
        lone_left_press = params["type"] == "mousePressed" and params["buttons"] == 1
        if lone_left_press and self._over_scrollbar and not self._holding_scrollbar:
            self._holding_scrollbar = True
            return self._settle(f"pressScrollbar({x}, {y})")
        if not self._holding_scrollbar:
            self._dispatch_mouse(params)
        elif not params["buttons"]:
            self._holding_scrollbar = False
            self._dispatch_mouse(self._mouse.move(x, y))
        self._settle("settle()")

    def _dispatch_mouse(self, params: dict[str, Any]) -> None:
        params["modifiers"] = self._keyboard.modifiers
        self._open_tab.dispatch("Input.dispatchMouseEvent", params)

    def _settle(self, call: str) -> None:
        state = self.evaluate(f"wobdemo.{call}")
        self._time_ms = self._page_time_ms = state["time"]
        self._at_rest = self._last_frame = None
        place = self._mouse.place
        # The browser would update hover at its next real frame, at a different time in each run.
        for _ in range(_MAX_REHOVERS):
            if state["ending"] or self._holding_scrollbar or not (state["hoverStale"] and place):
                break
            self._dispatch_mouse(self._mouse.move(*place))
            state = self.evaluate(f"wobdemo.rehovered({state['hoverChanges']})")
        self._quiet_until_ms = state["quietUntil"]
        self._over_scrollbar = state["overScrollbar"]
        if ending := state["ending"]:
            self.result = EpisodeResult(
                self._time_ms, ending["reward"], ending["raw"], ending["timedOut"]
            )


@functools.cache
def _version_of(package: str) -> str:
    import importlib.metadata

    return importlib.metadata.version(package)
