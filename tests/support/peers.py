"""The `miniwob` package's own Selenium environment."""

import os

import gymnasium
import miniwob  # noqa: F401 (registers its ids)

from tests.support import require_program


def selenium_env(task, **options):
    os.environ["MINIWOB_CHROME_BINARY"] = require_program("chromium")
    os.environ["MINIWOB_CHROMEDRIVER"] = require_program("chromedriver")
    return gymnasium.make(f"miniwob/{task}-v1", **options)
