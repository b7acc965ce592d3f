"""A task's several names, and what counts as success in it."""

import re

# These score on a continuous scale, on which nobody reaches exactly 1.
_CONTINUOUS = frozenset({
    "bisect-angle", "chase-circle", "circle-center", "draw-circle", "draw-line",
    "find-midpoint", "right-angle", "use-colorwheel", "use-colorwheel-2",
})  # fmt: skip
_RENAMED_SINCE_2017 = {"drag-item": "drag-circle"}
_DECORATED_NAME = re.compile(r"(?:wob\.mini\.|miniwob/)?(.*?)(?:-v\d+)?", re.IGNORECASE | re.DOTALL)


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
    return key_of(one) == key_of(other)


def _bare(name: str) -> str:
    return _DECORATED_NAME.fullmatch(name.strip())[1]  # type: ignore[index]


def key_of(name: str) -> str:
    """The same for every spelling."""
    key = re.sub(r"[\W_]", "", _bare(name)).casefold()
    return "dragcircle" if key == "dragitem" else key
