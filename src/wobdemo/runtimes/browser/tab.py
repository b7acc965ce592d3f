"""One tab: loads pages with our script in them, runs code, and draws frames."""

from __future__ import annotations

import base64
import functools
import itertools
import json
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np

from wobdemo.core import png, tasks
from wobdemo.core.errors import RuntimeLost, WobdemoError
from wobdemo.core.screen import MINIWOB_SIZE, Frame, Size
from wobdemo.runtimes.browser.devtools import DevTools, Message
from wobdemo.runtimes.browser.finder import Browser

_FLAGS = """
    --headless --no-first-run --mute-audio --disable-gpu --disable-extensions --disable-sync
    --disable-background-networking --disable-component-update --disable-default-apps
    --disable-breakpad --disable-crash-reporter --disable-dev-shm-usage --disable-hang-monitor
    --disable-background-timer-throttling --disable-renderer-backgrounding
    --disable-ipc-flooding-protection --disable-back-forward-cache --disable-smooth-scrolling
    --disable-threaded-animation --disable-checker-imaging --disable-lcd-text
    --disable-partial-raster --disable-new-content-rendering-timeout
    --disable-features=RenderDocument,PaintHolding,Translate,MediaRouter,AutofillServerCommunication
    --password-store=basic --use-mock-keychain --block-new-web-contents --lang=en-US
    --force-color-profile=srgb --force-device-scale-factor=1
""".split()  # noqa: SIM905
_FRAMES_ON_DEMAND = ["--enable-begin-frame-control", "--run-all-compositor-stages-before-draw"]
_FRAMES_UNPACED = ["--disable-frame-rate-limit", "--disable-gpu-vsync"]
# Browsers' defaults differ. These, or fonts with their metrics, are on every system.
_FONTS = {
    "standard": "Times New Roman",
    "serif": "Times New Roman",
    "sansSerif": "Arial",
    "fixed": "Courier New",
}
_SCRIPTS = ("clock.js", "scrolling.js", "clipboard.js", "confinement.js", "size.js", "episode.js")
_PATIENCE_SECONDS = 0.1


class PageError(WobdemoError):
    """The page's own script threw."""


class Tab:
    def __init__(self, browser: Browser) -> None:
        # Only the headless shell can draw on demand, and not on macOS.
        self._on_demand = browser.is_headless_shell and sys.platform == "linux"
        flags = _FLAGS + (_FRAMES_ON_DEMAND if self._on_demand else _FRAMES_UNPACED)
        if os.geteuid() == 0 or os.environ.get("WOBDEMO_NO_SANDBOX") == "1":
            flags.append("--no-sandbox")
        self._devtools = DevTools([browser.path, *flags])
        self._size = MINIWOB_SIZE
        self._visits = itertools.count()
        self._loaded: set[str] = set()
        self._png, self._frame = "", np.zeros(0, np.uint8)
        try:
            self._attach()
        except BaseException:
            self.close()
            raise

    def open(self, page: Path, query: str, size: Size, lend_core: bool) -> None:
        """`lend_core` gives a page that lacks MiniWoB's core/ and common/ the package's own."""
        devtools = self._devtools
        if size != self._size:  # Before the page loads, so that it is laid out only once.
            devtools.call("Emulation.setDeviceMetricsOverride", **_metrics(size))
            self._size = size
        if lend_core:
            folders = [{"urlPattern": f"file:*/{name}/*"} for name in ("core", "common")]
            devtools.call("Fetch.enable", patterns=folders)
        self._loaded.clear()
        # A new address each time: on a reload the browser would restore what was typed.
        url = f"{page.as_uri()}?{query}&visit={next(self._visits)}"
        visit = devtools.call("Page.navigate", url=url)
        if visit.get("errorText"):
            raise WobdemoError(f"{page}: the browser cannot open it: {visit['errorText']}.")
        devtools.wait_until(lambda: visit["loaderId"] in self._loaded)

    def run(self, expression: str) -> Any:
        reply = self._devtools.call(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        if problem := reply.get("exceptionDetails"):
            described = problem.get("exception", {}).get("description") or problem["text"]
            raise PageError(described.splitlines()[0])
        return reply["result"].get("value")

    def dispatch(self, method: str, params: Message) -> None:
        devtools = self._devtools
        number = devtools.ask(method, **params)
        # Overlay.enable stops moves from waiting for a frame, but only as a side effect.
        while self._on_demand and not devtools.answered(number):
            if not devtools.receive(_PATIENCE_SECONDS):
                devtools.call("HeadlessExperimental.beginFrame")
        devtools.answer(number)

    def frame(self) -> Frame:
        screenshot = self._screenshot()
        if screenshot != self._png:
            frame = png.decode(base64.b64decode(screenshot))
            if frame.shape != (self._size.height, self._size.width, 3):
                raise RuntimeLost(f"The browser drew a frame of shape {frame.shape}.")
            self._png, self._frame = screenshot, frame
        return self._frame

    def close(self) -> None:
        self._devtools.handlers.clear()
        self._devtools.close()

    def _screenshot(self) -> str:
        wanted: Message = {"format": "png", "optimizeForSpeed": True}
        if not self._on_demand:
            return str(self._devtools.call("Page.captureScreenshot", **wanted)["data"])
        for _ in range(100):  # A new page has nothing to show for its first frame or two.
            drawn = self._devtools.call("HeadlessExperimental.beginFrame", screenshot=wanted)
            if "screenshotData" in drawn:
                return str(drawn["screenshotData"])
        raise RuntimeLost("The browser draws nothing. Run `wobdemo doctor`.")

    def _attach(self) -> None:
        devtools = self._devtools
        size = self._size._asdict()
        control = {"enableBeginFrameControl": True, **size} if self._on_demand else {}
        target = devtools.call("Target.createTarget", url="about:blank", **control)
        devtools.session = devtools.call("Target.attachToTarget", flatten=True, **target)[
            "sessionId"
        ]
        devtools.handlers = {
            "Page.lifecycleEvent": self._note_load,
            "Fetch.requestPaused": self._lend_file,
            "Page.javascriptDialogOpening": self._accept_dialog,
        }
        setup: dict[str, Message] = {
            "Inspector.enable": {},
            "Page.enable": {},
            "Page.setLifecycleEventsEnabled": {"enabled": True},
            "Page.addScriptToEvaluateOnNewDocument": {"source": _page_script()},
            "Emulation.setDeviceMetricsOverride": _metrics(self._size),
            "Emulation.setFocusEmulationEnabled": {"enabled": True},
            "Emulation.setTimezoneOverride": {"timezoneId": "UTC"},
            "Emulation.setLocaleOverride": {"locale": "en-US"},
            "Page.setFontFamilies": {"fontFamilies": _FONTS},
            "DOM.enable": {},
            "Overlay.enable": {},
        }
        for number in [devtools.ask(method, **params) for method, params in setup.items()]:
            devtools.answer(number)

    def _note_load(self, event: Message) -> None:
        if event["name"] == "load":
            self._loaded.add(event["loaderId"])

    def _accept_dialog(self, _: Message) -> None:
        self._devtools.tell("Page.handleJavaScriptDialog", accept=True)

    def _lend_file(self, paused: Message) -> None:
        import mimetypes
        from urllib.parse import unquote, urlsplit

        wanted = Path(unquote(urlsplit(paused["request"]["url"]).path))
        starts = [n for n, part in enumerate(wanted.parts) if part in ("core", "common")]
        lent = tasks.html_folder().joinpath(*wanted.parts[starts[-1] :]) if starts else wanted
        if wanted.exists() or not lent.is_file():
            self._devtools.tell("Fetch.continueRequest", requestId=paused["requestId"])
            return
        self._devtools.tell(
            "Fetch.fulfillRequest",
            requestId=paused["requestId"],
            responseCode=200,
            responseHeaders=[
                {"name": "Content-Type", "value": mimetypes.guess_type(lent)[0] or ""}
            ],
            body=base64.b64encode(lent.read_bytes()).decode(),
        )


def _metrics(size: Size) -> Message:
    return {**size._asdict(), "deviceScaleFactor": 1, "mobile": False}


@functools.cache
def _page_script() -> str:
    folder = Path(__file__).with_name("page")
    style = json.dumps((folder / "page.css").read_text("utf-8"))
    body = "\n".join((folder / name).read_text("utf-8") for name in _SCRIPTS)
    scope = f"(() => {{\nconst STYLE = {style};\n{body}\n}})()"
    return f"if (window === top && location.search) {scope}"
