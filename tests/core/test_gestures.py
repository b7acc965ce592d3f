import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wobdemo
from wobdemo import KeyEvent, PointerEvent
from wobdemo.core.dom import Node
from wobdemo.core.gestures.recognition import recognise
from wobdemo.env import RecordEpisodes, WobEnv


def found(events, gap_ms=60):
    return recognise([(n * gap_ms, event) for n, event in enumerate(events)], [])


def press(*path, button=1):
    return [*(PointerEvent(*point, button) for point in path), PointerEvent(*path[-1])]


def strike(*chords):
    return [event for chord in chords for event in KeyEvent.build(chord)]


@pytest.mark.parametrize(
    ("events", "kinds"),
    [
        (press((9, 9), (12, 7), (11, 13)), ["click"]),
        (press((9, 9), (40, 9), (9, 9)), ["drag"]),
        (press((9, 9)) + press((11, 9)), ["double_click"]),
        (press((9, 9)) + press((30, 9)), ["click", "click"]),
        (press((9, 9)) * 5, ["click"] * 5),
        (press((9, 9)) + press((9, 9), button=4), ["click", "click"]),
        (press((9, 9), button=16) * 3 + press((9, 9), button=8), ["scroll", "scroll"]),
        ([PointerEvent(9, 9, 1)], ["click"]),
        ([PointerEvent(9, 9), *strike("shift")], []),
    ],
)
def test_kinds(events, kinds):
    assert [gesture.kind for gesture in found(events)] == kinds


def test_details():
    ctrl = KeyEvent.by_name("ctrl")
    click, drag, scroll = found(
        [
            ctrl,
            *press((1, 1)),
            KeyEvent(ctrl.key, False),
            *press((9, 9), (20, 30)),
            *press((5, 5), button=8) * 2,
        ]
    )
    assert (click.modifiers, click.time, drag.modifiers) == (("ctrl",), 0.06, ())
    assert (drag.path, scroll.dy) == (((9, 9), (20, 30)), -80)
    assert [gesture.kind for gesture in found(press((9, 9)) * 2, gap_ms=300)] == ["click"] * 2


def test_without_a_dom_the_keys_spell_the_text():
    events = strike("bsp", "shift-H", "x", "bsp", "i", "-", "ctrl--", "shift-tab", "é")
    told = [(gesture.kind, gesture.text) for gesture in found(events)]
    assert told == [
        ("key", "Backspace"),
        ("type", "Hi-"),
        ("key", "ctrl--"),
        ("key", "shift-Tab"),
        ("type", "é"),
    ]


points = st.tuples(st.integers(0, 30), st.integers(0, 30))


@given(st.lists(st.lists(points, min_size=1, max_size=4), max_size=8))
def test_one_physical_press_is_in_one_gesture(paths):
    gestures = found([event for path in paths for event in press(*path)])
    assert sum(gesture.count for gesture in gestures) == len(paths)


@pytest.mark.browser
def test_typed_text_is_what_ended_up_in_the_field(tmp_path):
    with RecordEpisodes(WobEnv("enter-text", dom=True), tmp_path) as env:
        page = Node(env.reset(seed=0)[0]["dom"])
        field, button = (press(page.one(name).centre) for name in ("#tt", "#subbtn"))
        keys = "a b left X end bsp ctrl-a ctrl-c end ctrl-v"
        for action in [field, *map(strike, keys.split()), button]:
            env.step(action)
    gestures = wobdemo.load(tmp_path)[0].gestures()
    assert [g.text for g in gestures] == [None, "aX", "ctrl-a", "ctrl-c", "aXaX", None]
    assert gestures[4].keys == ("ctrl-a", *"aXaX")
    assert (gestures[-1].target.text, gestures[-1].target.box[:2]) == (
        "Submit",
        (page.one("#subbtn").left, page.one("#subbtn").top),
    )
    empty, typed = (gestures[n].frame for n in (1, 2))
    assert not np.array_equal(gestures[0].frame, empty), "the click has focused the field"
    assert (typed < 100).sum() > (empty < 100).sum()


def test_2017_gestures_are_the_presses(click_button_2017):
    gestures = wobdemo.load(click_button_2017)[1].gestures()
    assert [(g.kind, g.x, g.y, g.target) for g in gestures] == [("click", 31, 75, None)]
    assert gestures[0].frame.shape == (210, 160, 3)
