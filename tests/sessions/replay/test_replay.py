import json
import shutil

import pytest
from PIL import Image

import wobdemo
from benchmarks.fidelity import RandomInput, record
from tests.support import eventually, json_lines, record_scripted, run, shared
from tests.support.person import AtThePage
from tests.support.recordings import blocks_of, fbs
from wobdemo.core import tasks
from wobdemo.sessions.replay.pool import replay_all


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    record_scripted("click-test enter-text", 4, folder)
    return folder


@pytest.fixture
def copy(original, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda task: shutil.copytree(next(original.glob(f"*{task}*/*")), tmp_path / "copy")


def alter_first(folder, change):
    rows = [json.loads(line) for line in (folder / "rewards.demo").read_text().splitlines()]
    start, end = [row for row in rows if "wobdemo" in row][:2]
    change(start["wobdemo"], end["wobdemo"], end["message"]["body"])
    (folder / "rewards.demo").write_text("".join(f"{json.dumps(row)}\n" for row in rows))


@pytest.mark.browser
def test_jobs_give_the_same_verdicts_in_order(original):
    *rows, totals = one = json_lines("replay", original)
    assert [(row["status"], row["same_final_dom"]) for row in rows] == [("match", True)] * 4
    assert totals == {"totals": {"match": 4, "mismatch": 0, "not replayable": 0}}
    assert json_lines("replay", original, "--jobs", 2) == one


@pytest.mark.parametrize(
    ("task", "change", "reason"),
    [
        ("EnterText", lambda start, end, body: start.update(seed=9), "gives the instruction"),
        ("ClickTest", lambda start, end, body: start.update(seed=9), "gives another page"),
        (
            "ClickTest",
            lambda start, end, body: end.update(raw_reward=0.5),
            "raw reward is 1, not 0.5",
        ),
        ("ClickTest", lambda start, end, body: body.update(reward=0.999), "the reward is 0."),
    ],
)
@pytest.mark.browser
def test_an_altered_seed_or_reward_fails(copy, task, change, reason):
    alter_first(folder := copy(task), change)
    altered, intact, _ = json_lines("replay", folder, status=1)
    assert (altered["status"], intact["status"]) == ("mismatch", "match")
    assert reason in altered["reason"]


@pytest.mark.browser
def test_a_mismatch_names_what_has_changed_since(copy):
    def change(start, end, body):
        assert start["version"] == wobdemo.__version__
        start.update(version="0.0.1", browser="1.2.3.4")
        end.update(raw_reward=0.5)

    alter_first(folder := copy("ClickTest"), change)
    reason = json_lines("replay", folder, status=1)[0]["reason"]
    assert reason.endswith("(changed since the recording: wobdemo, browser)")


@pytest.mark.browser
def test_an_altered_click_fails_and_shows_where(copy):
    folder = copy("EnterText")
    start, blocks = blocks_of(folder / "client.fbs")
    first = next(n for n, (_, data) in enumerate(blocks) if data[:2] == b"\5\1")
    blocks[first] = blocks[first][0], b"\5\1\0\x9b\1\x18"
    (folder / "client.fbs").write_bytes(fbs(blocks, start))
    row = json_lines("replay", folder, status=1)[0]
    assert row["reason"] == "the raw reward is -1, not 1"
    assert blocks[first][0] / 1000 < row["parted_at"] < blocks[first][0] / 1000 + 0.4
    assert "focused" in row["difference"]
    assert Image.open(row["picture"]).size == (648, 448)


def test_what_has_no_seed_never_passes_and_needs_no_browser(monkeypatch):
    monkeypatch.setenv("WOBDEMO_BROWSER", "none")
    said = run("replay", shared("recordings/demo-ClickButton.tgz")).stdout
    assert said.count("not replayable: it has no seed") == 125
    assert said.endswith("0 match, 0 mismatch, 125 not replayable\n")


@pytest.mark.browser
def test_random_input_replays_exactly_on_timed_and_scrolling_tasks(tmp_path):
    names = "chase-circle click-pie drag-cube social-media-all click-scroll-list sign-agreement"
    episodes = record(RandomInput(), [tasks.resolve(name) for name in names.split()], 2, tmp_path)
    verdicts = [(v.status, v.same_final_dom, v.needed_real_time) for v in replay_all(episodes)]
    assert verdicts == [("match", True, False)] * 12


def own_page(folder, script):
    page = folder / "mine.html"
    page.write_text(f"""<script src="../core/core.js"></script><div id=query>Wait.</div>
        <script>genProblem = () => {{ {script} }}</script>""")
    (folder / "idle.py").write_text("def policy(observation): pass")
    return page


@pytest.mark.browser
def test_real_time_is_tried_before_a_mismatch(tmp_path):
    # document.timeline follows real frames, and not our clock.
    script = """const began = document.timeline.currentTime;
        const waited = () => document.timeline.currentTime - began > 700;
        setTimeout(() => core.endEpisode(waited() ? 1 : -1), 1000)"""
    run(
        "record",
        own_page(tmp_path, script),
        "--agent",
        "idle:policy",
        "--real-time",
        "-n",
        1,
        "-o",
        "r",
        cwd=tmp_path,
    )
    assert "match, raw reward 1, at real-time pace" in run("replay", "r", cwd=tmp_path).stdout


@pytest.mark.browser
def test_a_page_that_has_moved(tmp_path):
    page = own_page(tmp_path, "setTimeout(() => core.endEpisode(1), 100)")
    run("record", page, "--agent", "idle.py:policy", "-n", 1, "-o", "r", cwd=tmp_path)
    moved = shutil.move(page, tmp_path / "r")
    assert "--page" in run("replay", tmp_path / "r").stdout
    assert "1 match" in run("replay", tmp_path / "r", "--page", moved).stdout


def test_watching(original, background, new_page):
    command = background(
        "replay", original, "--task", "enter-text", "--watch", "--speed", 2, "--no-open"
    )
    page = new_page()
    watcher = AtThePage(page, command.wait_for("http://"), phase="running")
    watcher.wait_for_task("enter-text")
    first = watcher.picture()
    eventually(lambda: (watcher.picture() != first).any())
    assert "2 match" in command.finish()
    assert page.inner_text("#counter") == "2 of 2"
