"""The tasks, their several names, and what counts as success in each."""

from __future__ import annotations

import functools
import importlib.util
import os
import re
from dataclasses import dataclass
from pathlib import Path

from wobdemo.errors import UsageError, WobdemoError

# These score on a continuous scale, on which nobody reaches exactly 1.
_CONTINUOUS = frozenset({
    "bisect-angle", "chase-circle", "circle-center", "draw-circle", "draw-line",
    "find-midpoint", "right-angle", "use-colorwheel", "use-colorwheel-2",
})  # fmt: skip
_RENAMED_SINCE_2017 = {"drag-item": "drag-circle"}
_DECORATED_NAME = re.compile(r"(?:wob\.mini\.|miniwob/)?(.*?)(?:-v\d+)?", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Task:
    name: str
    page: Path
    built_in: bool = True

    @property
    def env_id(self) -> str:
        return env_id_of(self.name)


def success_threshold(name: str) -> float:
    return 0.8 if name in _CONTINUOUS else 1.0


def env_id_of(name: str) -> str:
    """The id that Universe gave, or would have given, to a page. It is safe as a folder name."""
    old_name = next((old for old, new in _RENAMED_SINCE_2017.items() if new == name), name)
    words = re.findall(r"[^\W_]+", old_name) or ["task"]
    return f"wob.mini.{''.join(word[0].upper() + word[1:] for word in words)}-v0"


def name_of(env_id: str) -> str:
    """The page's name for an id: wob.mini.ClickTab2-v0 gives click-tab-2."""
    name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[a-zA-Z])(?=\d)", "-", _bare(env_id)).lower()
    return _RENAMED_SINCE_2017.get(name, name)


def same_task(one: str, other: str) -> bool:
    """Whether two names, in any spelling, mean one task."""
    return _key(one) == _key(other)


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
    by_key = {_key(task.name): task for task in built_in().values()}
    if task := by_key.get(_key(name)):
        return task
    import difflib

    close = [by_key[key].name for key in difflib.get_close_matches(_key(name), by_key)]
    hint = f"Did you mean {' or '.join(close)}? " if close else ""
    raise UsageError(f"There is no task {name!r}. {hint}`wobdemo tasks` lists them all.")


def _from_page(page: Path) -> Task:
    if not page.is_file():
        raise UsageError(f"{page}: no such page. Give a task's name or an existing .html file.")
    known = built_in().get(page.stem)
    if known and known.page.samefile(page):
        return known
    return Task(page.stem, page.resolve(), built_in=False)


def _bare(name: str) -> str:
    return _DECORATED_NAME.fullmatch(name.strip())[1]  # type: ignore[index]


def _key(name: str) -> str:
    key = re.sub(r"[\W_]", "", _bare(name)).casefold()
    return "dragcircle" if key == "dragitem" else key
