"""Finds a task's page: one of the miniwob package's, or the user's own."""

from __future__ import annotations

import functools
import importlib.util
import os
from dataclasses import dataclass
from pathlib import Path

from wobdemo.core.errors import UsageError, WobdemoError
from wobdemo.core.screen import MINIWOB_SIZE, Size
from wobdemo.core.task_names import env_id_of, key_of


@dataclass(frozen=True)
class Task:
    name: str
    page: Path
    built_in: bool = True
    size: Size | None = MINIWOB_SIZE
    """None for the user's own page, which the browser measures."""

    @property
    def env_id(self) -> str:
        return env_id_of(self.name)


def html_folder() -> Path:
    # Importing miniwob would load Gymnasium and Selenium; only its files are needed.
    spec = importlib.util.find_spec("miniwob")
    if spec is None or spec.origin is None:
        raise WobdemoError("The task pages are missing. Install them: pip install miniwob")
    return Path(spec.origin).parent / "html"


@functools.cache
def built_in() -> dict[str, Task]:
    pages = sorted((html_folder() / "miniwob").glob("*.html"), key=lambda page: page.stem)
    return {page.stem: Task(page.stem, page) for page in pages}


def resolve(name: str) -> Task:
    """The task for any of its names, or for the path of the user's own page."""
    if name.lower().endswith((".html", ".htm")):
        return _from_page(Path(os.path.expanduser(name)))
    return by_name(name)


def by_name(name: str) -> Task:
    by_key = {key_of(task.name): task for task in built_in().values()}
    if task := by_key.get(key_of(name)):
        return task
    import difflib

    close = [by_key[key].name for key in difflib.get_close_matches(key_of(name), by_key)]
    hint = f"Did you mean {' or '.join(close)}? " if close else ""
    raise UsageError(f"There is no task {name!r}. {hint}`wobdemo tasks` lists them all.")


def _from_page(page: Path) -> Task:
    if not page.is_file():
        raise UsageError(f"{page}: no such page. Give a task's name or an existing .html file.")
    known = built_in().get(page.stem)
    if known and known.page.samefile(page):
        return known
    return Task(page.stem, page.resolve(), built_in=False, size=None)
