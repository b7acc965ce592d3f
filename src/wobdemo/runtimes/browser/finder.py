"""Finds a Chrome or Chromium that is new enough."""

from __future__ import annotations

import glob
import logging
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass

from wobdemo.core.errors import WobdemoError

log = logging.getLogger(__name__)

# The first with `appearance: base-select`, without which select lists cannot be seen or clicked.
MIN_VERSION = 135
REMEDY = (
    f"Install Chrome or Chromium {MIN_VERSION} or later (`apt install chromium-headless-shell"
    " fonts-liberation`, or `pip install playwright && playwright install"
    " chromium-headless-shell`), or set WOBDEMO_BROWSER to one."
)

_SHELLS = ("chromium-headless-shell", "chrome-headless-shell")
_BROWSERS = (
    "google-chrome",
    "google-chrome-stable",
    "chromium",
    "chromium-browser",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
)


@dataclass(frozen=True)
class Browser:
    """An installed browser."""

    path: str
    version: str

    @property
    def is_headless_shell(self) -> bool:
        return "headless" in os.path.basename(os.path.realpath(self.path))


def find_browser() -> Browser:
    """The best browser that is installed. Raises WobdemoError if there is none."""
    return next(find_browsers())


def find_browsers() -> Iterator[Browser]:
    """Yields the usable browsers, the best first, or only the one that WOBDEMO_BROWSER names.

    Raises:
        WobdemoError: If there is none.
    """
    chosen = os.environ.get("WOBDEMO_BROWSER")
    found, rejected = False, []
    for path in filter(None, map(shutil.which, [chosen] if chosen else _candidates())):
        version = _version_of(path)
        if version and int(version.split(".")[0]) >= MIN_VERSION:
            found = True
            yield Browser(path, version)
        else:
            rejected.append(f"{path} is version {version}" if version else f"{path} does not run")
            log.debug("Skipping a browser: %s", rejected[-1])
    if not found:
        missing = (
            f"WOBDEMO_BROWSER is {chosen}, which is missing" if chosen else "none is installed"
        )
        raise WobdemoError(f"No usable browser: {'; '.join(rejected) or missing}. {REMEDY}")


def _candidates() -> Iterator[str]:
    """Headless shells first: they start sooner and draw frames on demand."""
    yield from _SHELLS
    yield from _playwright_downloads("chromium_headless_shell-*/*/*headless?shell")
    yield from _BROWSERS
    yield from _playwright_downloads("chromium-*/*/chrome")


def _playwright_downloads(pattern: str) -> Iterator[str]:
    """Playwright's browsers that match, the newest first."""
    caches = [os.environ.get("XDG_CACHE_HOME"), "~/.cache", "~/Library/Caches"]
    roots = [f"{cache}/ms-playwright" for cache in caches if cache]
    for root in filter(None, [os.environ.get("PLAYWRIGHT_BROWSERS_PATH"), *roots]):
        yield from sorted(glob.glob(f"{glob.escape(os.path.expanduser(root))}/{pattern}"))[::-1]


def _version_of(path: str) -> str | None:
    try:
        output = subprocess.run(
            [path, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=30
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    match = re.search(rb"\d+\.\d+\.\d+\.\d+", output)
    return match[0].decode() if match else None
