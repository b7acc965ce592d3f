"""The spellings of a task's name, and what counts as success in it.

A built-in task is named after its page, as in `click-tab-2`. The user's own page may have folders
in front, as in `pages/click-button`, which tell it from other pages of that name.
"""

import re

# These score on a continuous scale, on which nobody reaches exactly 1.
_CONTINUOUS = frozenset({
    "bisect-angle", "chase-circle", "circle-center", "draw-circle", "draw-line",
    "find-midpoint", "right-angle", "use-colorwheel", "use-colorwheel-2",
})  # fmt: skip

FLIGHT_TASKS = ("flight.AA", "flight.Alaska", "flight.Alaska-auto")

# The ids that do not follow from the name. World of Bits gave the flight sites theirs.
_IRREGULAR_IDS = {
    "drag-circle": "wob.mini.DragItem-v0",
    **{name: f"wob.real.BookFlight-{name.removeprefix('flight.')}-v0" for name in FLIGHT_TASKS},
}
_NAMES_OF_IRREGULAR_IDS = {env_id.lower(): name for name, env_id in _IRREGULAR_IDS.items()}

_DECORATED_NAME = re.compile(
    r"(?P<prefix>wob\.mini\.|miniwob/|(?:browsergym/)?miniwob\.)?(?P<name>.*?)(?:-v\d+)?",
    re.IGNORECASE | re.DOTALL,
)
_FLIGHT_PREFIX = re.compile(r"^wob\.real\.BookFlight-", re.IGNORECASE)


def success_threshold(name: str) -> float:
    """The least raw reward that is a success. A copy of a built-in page is judged like it."""
    return 0.8 if name.rpartition("/")[2] in _CONTINUOUS else 1.0


def env_id_of(name: str) -> str:
    """The id that Universe gave, or would have given, to a task. It is safe as a folder name.

    `click-tab-2` gives wob.mini.ClickTab2-v0, and `a/index` gives wob.mini.A.Index-v0.
    """
    if name in _IRREGULAR_IDS:
        return _IRREGULAR_IDS[name]
    return f"wob.mini.{'.'.join(map(_camel_case, name.split('/')))}-v0"


def name_of(env_id: str) -> str:
    """The task's name for an id: wob.mini.ClickTab2-v0 gives click-tab-2."""
    name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[a-zA-Z])(?=\d)", "-", _bare(env_id)).lower()
    if name == "drag-item":
        return "drag-circle"
    return _NAMES_OF_IRREGULAR_IDS.get(env_id.strip().lower(), name)


def same_task(one: str, other: str) -> bool:
    """Whether two names, in any spelling, mean the same task."""
    return key_of(one) == key_of(other)


def key_of(name: str) -> str:
    """A key that is the same for every spelling of a name. It keeps an own page's folders apart."""
    key = re.sub(r"[^\w/]|_", "", _bare(name)).casefold()
    return "dragcircle" if key == "dragitem" else key


def _bare(name: str) -> str:
    """The name without the prefix and the version that an id adds."""
    match = _DECORATED_NAME.fullmatch(_FLIGHT_PREFIX.sub("flight.", name.strip()))
    assert match
    if (match["prefix"] or "").lower() == "wob.mini.":
        return match["name"].replace(".", "/")
    return match["name"]


def _camel_case(name: str) -> str:
    words = re.findall(r"[^\W_]+", name) or ["task"]
    return "".join(word[0].upper() + word[1:] for word in words)
