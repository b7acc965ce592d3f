import pytest

from tests.support.gestures import demonstrate, own_page, raw_reward_of, summary
from wobdemo import PointerEvent
from wobdemo.core.dom import Node


def test_each_level_of_a_menu_gets_a_hover(runtime, tmp_path):
    def script(player):
        player.rest((120, 190))  # An ordinary pause.
        player.rest(player.node(text="Willa"))  # The wrong item.
        for name in ("Alvera", "Terza"):
            player.rest(player.node(text=name))
        player.click(player.node(text="Ludovika"))

    episode = demonstrate(runtime, tmp_path, "click-menu", script, seed=1)
    first, second, click = gestures = episode.gestures()
    assert [(g.kind, g.target.text, g.time) for g in gestures] == [
        ("hover", "Alvera", 0.8),
        ("hover", "Terza", 1.2),
        ("click", "Ludovika", 1.65),
    ]
    assert first.dom == episode.doms()[0][1]
    assert Node(first.dom).first(text="Terza") is None
    assert second.dom is None, "no stored page shows the first submenu without the second"
    assert "ui-state-active" not in first.target.classes + second.target.classes
    assert raw_reward_of(gestures, runtime, "click-menu", 1) == 1
    assert raw_reward_of([first, click], runtime, "click-menu", 1) == -1


def test_a_menu_opened_by_a_click_gets_a_hover_only_for_its_submenu(runtime, tmp_path):
    def script(player):
        player.click(player.node("#open-menu"))
        player.rest(player.node(text="Save"))
        player.rest(player.node(text="Playback"))
        player.click(player.node(text="Stop"))

    gestures = demonstrate(runtime, tmp_path, "click-menu-2", script).gestures()
    assert [(g.kind, g.target.text) for g in gestures] == [
        ("click", "Menu"),
        ("hover", "Playback"),
        ("click", "Stop"),
    ]
    assert gestures[1].dom is None


def test_following_a_moving_target_is_a_series_of_hovers(runtime, tmp_path):
    def script(player):
        while not player.run.result:
            player.rest(player.node("#circ"), 80)

    episode = demonstrate(runtime, tmp_path, "chase-circle", script)
    gestures = episode.gestures(frames=False)
    assert {(g.kind, g.target, g.dom) for g in gestures} == {("hover", None, None)}
    assert len(gestures) < len(episode.events()) / 2
    assert episode.outcome == "success"
    assert raw_reward_of(gestures, runtime, "chase-circle") >= episode.raw_reward - 0.02


def test_probing_for_a_hint_is_a_hover_and_passing_by_is_not(runtime, tmp_path):
    def script(player):
        for point, ms in [((80, 20), 400), ((30, 80), 200), ((60, 90), 16), ((90, 100), 200)]:
            player.rest(point, ms)
        player.click((120, 120))

    gestures = demonstrate(runtime, tmp_path, "hot-cold", script).gestures(frames=False)
    assert [(g.kind, g.x) for g in gestures] == [("hover", 30), ("hover", 90), ("click", 120)]


def test_a_rest_on_a_square_of_hover_shape_is_a_hover(runtime, tmp_path):
    points = []

    def script(player):
        player.rest((3, 205))
        points.append(player.rest(player.node("#highlight")))

    gestures = demonstrate(runtime, tmp_path, "hover-shape", script).gestures(frames=False)
    assert [(g.kind, (g.x, g.y)) for g in gestures] == [("hover", points[0])]


HIDDEN_BUTTON = '<button id="go" hidden onclick="win()">Go</button>'


@pytest.mark.parametrize(
    ("body", "script", "steps", "expected"),
    [
        (
            f'<p id="a" onmouseenter="go.hidden = false">More</p>{HIDDEN_BUTTON}',
            "",
            "rest #a, click #go",
            "hover, click",
        ),
        (
            "<style>#go { display: none; position: absolute; top: 100% } #a:hover #go { display:"
            ' block }</style><div id="a" style="position: relative">More'
            '<button id="go" onclick="win()">Go</button></div>',
            "",
            "rest #a, click #go",
            "hover, click",
        ),
        ('<p id="a" onmouseenter="setTimeout(win, 300)">Here</p>', "", "rest #a", "hover"),
        (
            '<button id="a">Start</button><p id="b" onmouseenter="win()">Here</p>',
            "",
            "click #a, rest #b",
            "click, hover",
        ),
        (
            f'<button id="a" onclick="go.hidden = false">A</button><p id="b">B</p>{HIDDEN_BUTTON}',
            "",
            "click #a, rest #b, click #go",
            "click, click",
        ),
        (HIDDEN_BUTTON, "setTimeout(() => go.hidden = false, 200)", "click #go", "click"),
        (
            '<button id="a" onclick="setTimeout(win, 300)">A</button><p id="b">B</p>',
            "",
            "click #a, rest #b",
            "click",
        ),
    ],
    ids=[
        "script reveals",
        "style reveals",
        "rest earns",
        "move earns",
        "click reveals",
        "timer reveals",
        "click earns late",
    ],
)
def test_on_an_own_page(runtime, tmp_path, body, script, steps, expected):
    def act(player):
        player.rest((150, 200))  # An ordinary pause.
        for verb, selector in map(str.split, steps.split(", ")):
            getattr(player, verb)(player.node(selector))

    page = own_page(tmp_path, body, script)
    gestures = demonstrate(runtime, tmp_path, page, act).gestures(frames=False)
    assert summary(gestures) == expected
    assert raw_reward_of(gestures, runtime, page) == 1


def test_a_hover_in_the_same_millisecond_as_a_click_keeps_its_place(runtime, tmp_path):
    def script(player):
        button, text = (map(int, player.node(name).centre) for name in ("#a", "#b"))
        press = PointerEvent(*button, 1)
        player.send([press, PointerEvent(press.x, press.y), PointerEvent(*text)])

    page = own_page(tmp_path, '<button id="a">A</button><p id="b" onmouseenter="win()">B</p>')
    assert summary(demonstrate(runtime, tmp_path, page, script).gestures()) == "click, hover"
