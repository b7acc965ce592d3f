"""Makes sure of a browser: one that is installed, else Playwright's, else the system's package."""

import os
import shutil
import subprocess
import sys

from wobdemo.core.errors import WobdemoError
from wobdemo.runtimes.browser.finder import find_browser

PLAYWRIGHT = [sys.executable, "-m", "playwright"]
AS_ROOT = [] if os.geteuid() == 0 else ["sudo"]
# Liberation has the metrics of Arial, for which the task pages are laid out.
# Playwright, with which the tests act as a person, needs libatomic, and minimal systems lack it.
DEBIAN = ["chromium-headless-shell", "fonts-liberation", "libatomic1"]
FEDORA = ["chromium", "liberation-fonts", "libatomic"]
PACKAGES = {
    "apt-get": [
        [*AS_ROOT, "apt-get", "update", "-qq"],
        [*AS_ROOT, "apt-get", "install", "-y", "-qq", "--no-install-recommends", *DEBIAN],
    ],
    "dnf": [[*AS_ROOT, "dnf", "install", "-y", "--setopt=install_weak_deps=False", *FEDORA]],
    "pacman": [[*AS_ROOT, "pacman", "-S", "--noconfirm", "chromium", "ttf-liberation"]],
    "brew": [["brew", "install", "--cask", "google-chrome"]],
}


def problem():
    """Why there is no usable browser, or None if there is one."""
    try:
        find_browser()
    except WobdemoError as error:
        return error
    return None


def attempt(commands):
    for command in commands:
        print("Providing a browser:", *command, file=sys.stderr)
        try:
            subprocess.run(command, check=True, timeout=900)
        except (OSError, subprocess.SubprocessError):
            print("That did not work.", file=sys.stderr)
            return


def main():
    if "WOBDEMO_BROWSER" not in os.environ:
        if problem():
            attempt([[*PLAYWRIGHT, "install", "chromium-headless-shell"]])
        if "ms-playwright" in str(problem()):  # It came, but lacks the system's libraries.
            attempt([[*PLAYWRIGHT, "install-deps", "chromium-headless-shell"]])
        for tool, commands in PACKAGES.items():
            if shutil.which(tool) and problem():
                attempt(commands)
    sys.exit(problem())


if __name__ == "__main__":
    main()
