"""Gestures as actions of the `miniwob` package's own environment."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from wobdemo.core.errors import UsageError
from wobdemo.core.gestures.gesture import Gesture

_Step = tuple[str, dict[str, Any]]
_PREFIXES = {"ctrl-": "C-", "shift-": "S-", "alt-": "A-"}
_DRAG_STEP_PIXELS = 8  # Each move is a whole step there, in real time.


def to_miniwob_actions(gesture: Gesture, env: Any) -> list[dict[str, Any]]:
    """For an environment with the default action space. It has no right or modified clicks."""
    env = env.unwrapped
    if gesture.modifiers or gesture.button != "left":
        how = "-".join([*gesture.modifiers, gesture.button])
        raise UsageError(
            f"miniwob has no action for a {how} {gesture.kind}. Leave this episode out."
        )
    steps = [
        *_pointer_steps(gesture, env.action_space_config),
        *_key_steps(gesture, env.action_space_config),
    ]
    return [env.create_action(kind, **fields) for kind, fields in steps]


def _at(kind: str, x: float, y: float) -> _Step:
    return f"{kind}_COORDS", {"coords": np.array([x, y], np.float32)}


def _pointer_steps(gesture: Gesture, config: Any) -> Iterator[_Step]:
    if gesture.x is None or gesture.y is None:
        return
    place = gesture.x, gesture.y
    if gesture.kind == "drag":
        yield _at("MOUSEDOWN", *place)
        for point in gesture.path[1:]:
            if math.dist(place, point) >= _DRAG_STEP_PIXELS or point == gesture.path[-1]:
                yield _at("MOVE", *(place := point))
        yield _at("MOUSEUP", *place)
    elif gesture.kind == "scroll":
        turns = round(abs(gesture.dy) / config.scroll_amount)
        yield from [_at("SCROLL_DOWN" if gesture.dy > 0 else "SCROLL_UP", *place)] * turns
    else:
        yield _at("DBLCLICK" if gesture.count > 1 else "CLICK", *place)
        yield from [_at("CLICK", *place)] * (gesture.count - 2)


def _key_steps(gesture: Gesture, config: Any) -> Iterator[_Step]:
    keys = gesture.keys
    if gesture.kind == "select":  # There the list is native and takes no clicks, but it takes keys.
        keys = (*(gesture.text or ""), "Enter")
    for are_characters, group in itertools.groupby(keys, lambda key: len(key) == 1):
        if are_characters:
            yield "TYPE_TEXT", {"text": "".join(group)}
        else:
            yield from (("PRESS_KEY", {"key": _key_index(chord, config)}) for chord in group)


def _key_index(chord: str, config: Any) -> int:
    name, prefixes = chord, ""
    for ours, theirs in _PREFIXES.items():
        if name.startswith(ours):
            name, prefixes = name.removeprefix(ours), prefixes + theirs
    name = prefixes + (name if len(name) == 1 else f"<{name}>")
    if name not in config.allowed_keys:
        raise UsageError(f"miniwob's action space lacks the key {name}. Add it to allowed_keys.")
    return int(config.allowed_keys.index(name))
