import types

import pytest
from miniwob.action import ActionSpaceConfig, ActionTypes

from wobdemo import Gesture, WobdemoError
from wobdemo.env import to_miniwob_actions

CONFIG = ActionSpaceConfig.get_preset("all_supported")


def converted(**fields):
    """Each action as its type and its one field. The real environment would start a browser."""

    def create_action(kind, coords=None, text=None, key=None):
        assert ActionTypes(kind) in CONFIG.action_types
        if coords is not None:
            return f"{kind} {coords[0]:g},{coords[1]:g}"
        return f"{kind} {text or CONFIG.allowed_keys[key]}"

    env = types.SimpleNamespace(action_space_config=CONFIG, create_action=create_action)
    return to_miniwob_actions(Gesture(**fields), types.SimpleNamespace(unwrapped=env))


@pytest.mark.parametrize(
    ("fields", "actions"),
    [
        ({"kind": "hover", "x": 5, "y": 60}, ["MOVE_COORDS 5,60"]),
        ({"kind": "double_click", "x": 5, "y": 60}, ["DBLCLICK_COORDS 5,60"]),
        ({"kind": "scroll", "x": 5, "y": 60, "dy": -9}, ["SCROLL_UP_COORDS 5,60"]),
        (
            {"kind": "drag", "path": [(5, 60), (6, 61), (9, 90)]},
            ["MOUSEDOWN_COORDS 5,60", "MOVE_COORDS 9,90", "MOUSEUP_COORDS 9,90"],
        ),
        ({"kind": "type", "text": "hi", "x": 5, "y": 60}, ["CLICK_COORDS 5,60", "TYPE_TEXT hi"]),
        ({"kind": "type", "keys": ["ctrl-a", "h"]}, ["PRESS_KEY C-a", "TYPE_TEXT h"]),
        ({"kind": "key", "text": "return"}, ["PRESS_KEY <Enter>"]),
        ({"kind": "key", "text": "Space"}, ["PRESS_KEY <Space>"]),
        ({"kind": "key", "text": "c", "modifiers": ["ctrl"]}, ["PRESS_KEY C-c"]),
        (
            {"kind": "select", "text": "Bo", "x": 5, "y": 60},
            ["CLICK_COORDS 5,60", "TYPE_TEXT Bo", "PRESS_KEY <Enter>"],
        ),
    ],
)
def test_gestures_become_actions(fields, actions):
    assert converted(**fields) == actions


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"kind": "tap", "x": 5, "y": 60}, "not a kind of gesture"),
        ({"kind": "click", "x": 5, "y": 60, "button": "right"}, "no action for a right click"),
        ({"kind": "scroll", "x": 5, "y": 60, "dx": 40}, "no action for a sideways scroll"),
        ({"kind": "key", "text": "F5"}, "lacks the key <F5>"),
    ],
)
def test_what_has_no_action_is_refused(fields, words):
    with pytest.raises(WobdemoError, match=words):
        converted(**fields)
