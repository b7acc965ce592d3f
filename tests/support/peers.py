"""Other people's ways to do what we do: `miniwob`'s Selenium environment, ffmpeg's colours."""

import os

import gymnasium
import miniwob  # noqa: F401 (registers its ids)

from tests.support import require_program

TO_YUV = "scale=out_color_matrix=bt709:out_range=tv:flags=area,format=yuv420p"


def has_selenium_env(task):
    """The `miniwob` package ships five pages for which it registers no environment."""
    return f"miniwob/{task}-v1" in gymnasium.registry


def selenium_env(task, **options):
    os.environ["MINIWOB_CHROME_BINARY"] = require_program("chromium")
    os.environ["MINIWOB_CHROMEDRIVER"] = require_program("chromedriver")
    return gymnasium.make(f"miniwob/{task}-v1", **options)
