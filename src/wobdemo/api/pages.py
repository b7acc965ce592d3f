"""Opens one of our pages in the user's own browser."""

from __future__ import annotations

import os
import sys
import threading
import webbrowser


def open_in_browser(url: str) -> None:
    # Without a display, webbrowser would take over the terminal with a text browser.
    if sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys():
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
