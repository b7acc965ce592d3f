import json
import shutil
import signal
import urllib.error
import urllib.request

import pytest

import wobdemo
from tests.support import bound_by_permissions, json_lines, run
from tests.support.recordings import picture, write_episodes

MARKUP = "<img src=x onerror='throw 1'> & <b>bold</b>"


@pytest.fixture
def view(background, new_page):
    def start(*paths, **options):
        command, page = background("view", *paths, "--no-open", **options), new_page()
        page.goto(command.wait_for("http://"))
        page.wait_for_selector("#clock:text('frame 1 of')")
        return command, page

    return start


def pixel(page, x, y):
    return page.evaluate(
        "([x, y]) => [...$('screen').getContext('2d').getImageData(x, y, 1, 1).data]", [x, y]
    )[:3]


def test_the_list_filters_and_markup_stays_text(view, tmp_path):
    write_episodes(tmp_path / "a", instruction=MARKUP, demonstrator="<i>ann</i>")
    write_episodes(tmp_path / "b", [1], "enter-text", source="scripted", demonstrator=None)
    _, page = view(tmp_path)
    assert page.inner_text("#instruction") == page.locator(".words").first.inner_text() == MARKUP
    assert page.locator("b, i").count() == 0
    page.locator(".row img[src]").first.evaluate("image => image.decode()")
    for name, value, count in [
        ("outcome", "failure", 1),
        ("task", "click-button", 3),
        ("who", "scripted", 1),
    ]:
        page.select_option(f"#{name}", value)
        assert page.inner_text("#count") == f"{count} of 4 episodes"
        page.select_option(f"#{name}", "")
    page.locator("#search").press_sequentially("do thing")
    assert page.locator(".row").count() == 1
    assert len(wobdemo.load(tmp_path)) == 4, "a d in the search box discards nothing"


def test_the_player_steps_scrubs_and_outlines_the_target(view, tmp_path):
    run("record", "enter-text", "--agent", "scripted", "-n", 1, "--seed", 0, "-o", tmp_path / "a")
    write_episodes(tmp_path / "b", [1])
    _, page = view(tmp_path)
    *_, submit = wobdemo.load(tmp_path)[0].gestures()
    assert "type “Agustina” on <input_text>" in page.inner_text("#gestures")
    page.locator("#timeline button").last.click()
    page.wait_for_selector(f"#clock:text('{submit.time:.2f} s')")
    left, top, width, _ = submit.target.box
    assert pixel(page, 3 * (left + width - 8), 3 * top) == [208, 0, 208]
    assert pixel(page, 3 * submit.x + 1, 3 * submit.y + 1) == [229, 38, 43]

    page.keyboard.press("ArrowDown")
    page.wait_for_selector("#clock:text('0.00 s')")
    page.keyboard.press("ArrowRight")
    page.wait_for_selector("#clock:text('frame 2 of')")
    assert pixel(page, 300, 300) == picture(0)[100, 100].tolist()
    page.locator("#scrubber").fill("700")
    page.wait_for_selector("#clock:text('0.67 s')")
    assert pixel(page, 300, 300) == picture(1)[100, 100].tolist()
    page.keyboard.press("Space")
    page.wait_for_selector("#clock:text('1.00 s')")


@pytest.mark.parametrize("kept_as", ["folder", "read-only folder", "archive"])
def test_one_key_discards_and_restores_for_every_command(view, tmp_path, kept_as):
    path, options = write_episodes(tmp_path / "r", [1, 1, 1]), {}
    if kept_as == "archive":
        path = shutil.make_archive(path, "zip", path)
    elif kept_as == "read-only folder":
        path.chmod(0o555)
        options = {"prefix": bound_by_permissions()}
    command, page = view(path, **options)
    for keys, label in [("d", "Restore"), ("d", "Discard"), ("ArrowDown D", "Restore")]:
        for key in keys.split():
            page.keyboard.press(key)
        page.wait_for_selector(f"#discard:text('{label}')")
    page.reload()
    page.wait_for_selector(".row.discarded")
    assert "Discarded 1 episode" in command.finish(signal=signal.SIGINT)
    assert (tmp_path / "r" / "marks.jsonl").exists() == (kept_as == "folder")
    assert [row["index"] for row in json_lines("ls", path)] == [0, 2]
    assert "Rendered 2" in run("render", path, cwd=tmp_path).stderr
    assert "1 discarded" in run("export", path, "-o", tmp_path / "out").stdout


def test_ten_thousand_episodes_make_a_screenful_of_rows(view, tmp_path):
    for number in range(10_000):
        demonstration = {"utterance": f"No. {number}", "states": [{"time": 0, "dom": {}}]}
        (tmp_path / f"{number}.json").write_text(json.dumps(demonstration))
    _, page = view(tmp_path)
    page.wait_for_selector("#count:text-is('10,000 of 10,000 episodes')")
    page.locator("#list").evaluate("list => list.scrollTop = 1e9")
    page.click(".words:text-is('No. 9999')")
    assert page.inner_text("#instruction") == "No. 9999"
    assert page.locator(".row").count() < 20


def test_pictures_need_the_token(background, tmp_path):
    url = background("view", write_episodes(tmp_path / "r"), "--no-open").wait_for("http://")
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError, match="403"):
        opener.open(url.partition("?")[0] + "thumbnail?number=0")
