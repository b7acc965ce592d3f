import http.client
import re
import signal
from urllib.parse import urlsplit

import numpy as np
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import wobdemo
from tests.support import eventually, json_lines
from tests.support.person import AtThePage, preview
from wobdemo import KeyEvent, PointerEvent
from wobdemo.core import keys
from wobdemo.core.dom import Node

SEED = 4


@pytest.fixture
def record(background, new_page, tmp_path):
    def start(*arguments, **browser):
        command = background("record", *arguments, "--no-open", "--seed", SEED, "-o", tmp_path)
        return command, AtThePage(new_page(**browser), command.wait_for("http://"))

    return start


def input_of(episode):
    return [event for _, event in episode.events()]


def presses(episode):
    moves = [event for event in input_of(episode) if isinstance(event, PointerEvent)]
    before = [0, *(event.buttonmask for event in moves)]
    return [(e.x, e.y) for e, held in zip(moves, before, strict=False) if e.buttonmask & ~held & 1]


def quoted(instruction):
    return re.search('"(.*)"', instruction)[1]


@pytest.mark.parametrize("pixel_ratio", [1, 1.5])
def test_a_person_does_five_kinds_of_task(record, runtime, tmp_path, pixel_ratio):
    names = ["click-button", "enter-text", "drag-box", "choose-list", "copy-paste"]
    seen = {name: preview(runtime, name, SEED) for name in names}
    preview(runtime, "choose-list", SEED)
    for mask in (1, 0):
        runtime.send(PointerEvent(50, 66, mask))
    options = Node(runtime.dom())
    command, person = record(
        *names, "-n", 5, "--demonstrator", "Zoë", device_scale_factor=pixel_ratio
    )
    page, first_pictures = person.page, {}

    def turn(name):
        person.wait_for_task(name)
        first_pictures[name] = person.picture()
        assert page.inner_text("#instruction") == seen[name][0]
        return seen[name]

    person.start()
    words, dom = turn("click-button")
    button = dom.one("button", quoted(words))
    person.click(button)

    words, dom = turn("enter-text")
    person.click(dom.one("#tt"))
    page.keyboard.type(quoted(words) + "x", delay=20)
    page.keyboard.press("Backspace")
    page.wait_for_timeout(300)
    typed_picture = person.picture()
    person.click(dom.one("#subbtn"))

    _, dom = turn("drag-box")
    person.drag(dom.one("#draggableSmall"), dom.one("#draggableLarge"))
    person.click(dom.one("#subbtn"))

    words, dom = turn("choose-list")
    person.click((50, 66))
    person.click(options.one("option", re.match("Select (.*) from", words)[1]))
    person.click(dom.one("button"))

    _, dom = turn("copy-paste")
    person.click(dom.one("textarea"))
    page.keyboard.press("Control+a")
    page.keyboard.press("Meta+c")
    person.click(dom.one("#answer-input"))
    page.keyboard.press("Meta+v")
    person.click(dom.one("#subbtn"))

    assert "5 success" in command.finish()
    person.wait_for_phase("finished")
    episodes = {episode.task: episode for episode in wobdemo.load(tmp_path)}
    for name in names:
        episode = episodes[name]
        assert (episode.instruction, episode.seed) == (seen[name][0], SEED)
        assert (episode.source, episode.demonstrator, episode.complete) == ("human", "Zoë", True)
        assert episode.raw_reward == 1
        assert episode.reward == pytest.approx(1 - episode.duration / 10, abs=1e-9)
        assert np.array_equal(next(episode.steps())[0][:50], first_pictures[name][:50])
    assert presses(episodes["click-button"]) == [tuple(int(n) for n in button.centre)]
    typing = episodes["enter-text"]
    struck = [e.key_name for e in input_of(typing) if isinstance(e, KeyEvent) and e.down]
    assert struck == [*quoted(typing.instruction), "x", "Backspace"]
    assert any(np.array_equal(frame, typed_picture) for frame, _ in typing.steps(50))
    assert KeyEvent(keys.META) not in input_of(episodes["copy-paste"])
    told = [(g.kind, g.text, g.target.tag) for g in typing.gestures()]
    word = quoted(typing.instruction)
    assert told == [
        ("click", None, "input_text"),
        ("type", word, "input_text"),
        ("click", None, "button"),
    ]
    verdicts = json_lines("replay", tmp_path)[:-1]
    assert [(v["status"], v["same_final_dom"]) for v in verdicts] == [("match", True)] * 5


def test_only_shown_frames_are_stored_and_the_one_before_a_press_always_is(record, tmp_path):
    command, person = record("chase-circle", "-f", 2)
    person.page.evaluate("""() => {
        window.shown = [];
        const total = (data) => data.reduce((sum, n, i) => sum + (i % 4 < 3) * n * (i % 997), 0);
        const confirm = confirmShown;
        confirmShown = () => { shown.push(total(picture.data)); confirm(); };
        addEventListener("pointerdown", () => (window.pressedOn = shown.at(-1)), true);
    }""")
    person.start()
    person.page.wait_for_timeout(1200)
    person.page.mouse.move(*person.place((20, 200)), steps=40)
    person.click((20, 200))
    pressed_on, shown = person.page.evaluate("[pressedOn, shown]")
    person.page.click("#finish")
    command.finish()
    shown = person.page.evaluate("shown")

    def total(frame):
        weights = (np.arange(210 * 160 * 4) % 997).reshape(210, 160, 4)[..., :3]
        return int((frame * weights).sum())

    (episode,) = wobdemo.load(tmp_path)
    steps = list(episode.steps(fps=1000))
    stored = {total(frame) for frame, _ in steps}
    assert 3 <= len(stored) <= 2 * episode.duration + 2 < len(set(shown))
    assert stored <= set(shown)
    before_press = next(frame for frame, actions in steps if PointerEvent(20, 200, 1) in actions)
    assert total(before_press) == pressed_on
    assert len(episode.events()) > 30


def test_wheel_and_double_click(record, runtime, tmp_path):
    words, scrolling = preview(runtime, "scroll-text-2", SEED)
    question, table = preview(runtime, "read-table", SEED)
    command, person = record("scroll-text-2", "read-table", "-n", 2)
    person.start()
    person.page.mouse.move(*person.place((60, 100)))
    for _ in range(15):
        person.page.mouse.wheel(0, 120 if "bottom" in words else -120)
    person.click(scrolling.one("#subbtn"))
    person.wait_for_task("read-table")
    cells = table.all("td")
    cell = next(
        cells[n + 1] for n in range(0, len(cells), 2) if f"of {cells[n].text} into" in question
    )
    person.click((cell.left + 6, cell.centre[1]), click_count=2)
    person.page.keyboard.press("Control+c")
    person.click(table.one("#tt"))
    person.page.keyboard.press("Control+v")
    person.click(table.one("#subbtn"))
    command.finish()
    assert [episode.outcome for episode in wobdemo.load(tmp_path)] == ["success"] * 2


def test_pause_stops_the_clock_and_hides_the_task(record, runtime, tmp_path):
    _, dom = preview(runtime, "click-test", SEED)
    command, person = record("click-test", "-n", 1, "--time-limit", 3)
    person.start()
    person.page.click("#pause")
    person.wait_for_phase("paused")
    assert not person.picture().any()
    assert person.page.inner_text("#instruction") == ""
    person.page.wait_for_timeout(3200)
    person.start()
    person.click(dom.one("button"))
    command.finish()
    (episode,) = wobdemo.load(tmp_path)
    assert episode.outcome == "success"
    assert len(presses(episode)) == 1


def test_a_time_out_fails_only_if_someone_was_there(record, tmp_path):
    command, person = record("click-test", "-n", 1, "--time-limit", 1.2)
    person.start()
    person.wait_for_phase("waiting")
    assert "no input" in person.page.inner_text("#notice")
    person.start()
    person.page.mouse.move(*person.place((5, 5)), steps=3)
    command.finish()
    labels = [(e.complete, e.outcome, e.reward) for e in wobdemo.load(tmp_path)]
    assert labels == [(False, "unknown", None), (True, "failure", -1)]


def test_reload_and_ctrl_c_leave_episodes_incomplete(record, runtime, tmp_path):
    _, dom = preview(runtime, "click-test", SEED + 1)
    command, person = record("click-test")
    person.start()
    person.click((5, 5))
    person.page.reload()
    person.wait_for_phase("waiting")
    person.start()
    person.click(dom.one("button"))
    command.wait_for(": success")
    person.wait_for_task()
    person.click((5, 5))
    assert "wobdemo render" in command.finish(signal=signal.SIGINT)
    episodes = wobdemo.load(tmp_path)
    assert [e.outcome for e in episodes] == ["unknown", "success", "unknown"]
    assert [presses(e) for e in episodes[::2]] == [[(5, 5)]] * 2


def test_a_discarded_episode_does_not_count(record, runtime, tmp_path):
    buttons = [preview(runtime, "click-test", SEED + n)[1].one("button") for n in range(3)]
    command, person = record("click-test", "--quota", 2)
    person.start()
    for number, button in enumerate(buttons):
        person.wait_for_task()
        if number == 1:
            for name, counter in (("discard", 0), ("restore", 1), ("discard", 0)):
                person.page.click(f"#{name}")
                person.page.wait_for_selector(f"#counter:text-is('{counter} of 2')")
        person.click(button)
        command.wait_for(f"seed {SEED + number}: success")
    assert "1 discarded" in command.finish()
    assert [episode.index for episode in wobdemo.load(tmp_path)] == [1, 2]


def test_the_next_episode_waits_until_buttons_are_released(record, runtime, tmp_path):
    _, dom = preview(runtime, "focus-text", SEED)
    command, person = record("focus-text")
    person.start()
    person.page.mouse.move(*person.place(dom.one("input_text")))
    person.page.mouse.down()  # Focus alone ends this task.
    person.wait_for_phase("between")
    person.page.wait_for_timeout(1500)
    assert person.page.get_attribute("body", "data-phase") == "between"
    person.page.mouse.up()
    person.wait_for_task()
    eventually(lambda: len(wobdemo.load(tmp_path)) == 2)
    command.finish(signal=signal.SIGTERM)
    assert [len(presses(episode)) for episode in wobdemo.load(tmp_path)] == [1, 0]


def test_markup_in_an_instruction_stays_text(record, tmp_path_factory):
    markup = "<img src=x onerror='throw 1'> & <b>so</b>"
    page = tmp_path_factory.mktemp("page") / "my task é.html"
    page.write_text(f"""<script src="../core/core.js"></script><div id=query></div><script>
        genProblem = () => document.getElementById("query").textContent = "{markup}";</script>""")
    _, person = record(page)
    person.start("my task é")
    assert person.page.inner_text("#instruction") == markup


@pytest.mark.browser
def test_the_page_needs_its_token_host_and_origin(background):
    url = urlsplit(background("record", "click-test", "--no-open").wait_for("http://"))
    assert url.hostname == "127.0.0.1"

    def status(path, **headers):
        connection = http.client.HTTPConnection(url.netloc)
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status

    assert status(f"/?{url.query}") == 200
    assert status(f"/../server.py?{url.query}") == 404
    assert status("/") == status("/?token=%C3%A9") == status("/page.js") == 403
    assert status(f"/?{url.query}", Host="elsewhere.test") == 403
    assert status(f"/?{url.query}", Origin="http://elsewhere.test") == 403
    for query, origin in [
        ("", f"http://{url.netloc}"),
        (url.query, "http://a.test"),
        (url.query, None),
    ]:
        with (
            pytest.raises(InvalidStatus),
            connect(f"ws://{url.netloc}/socket?{query}", origin=origin, proxy=None),
        ):
            pass
