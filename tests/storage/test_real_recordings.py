import hashlib
import json
import shutil
import tracemalloc

import pytest

import wobdemo
from tests.support import shared
from tests.support.recordings import contents
from wobdemo.protocols.rfb.decoder import Decoder


@pytest.fixture
def updates_decoded(monkeypatch):
    calls, read_update = [], Decoder._read_update
    monkeypatch.setattr(Decoder, "_read_update", lambda *a: calls.append(1) or read_update(*a))
    return calls


def test_click_button_matches_an_independent_reader():
    lines = shared("recordings/demo-ClickButton.episodes.jsonl").read_text().splitlines()
    *ended, unfinished = wobdemo.load(shared("recordings/demo-ClickButton.tgz"))
    for episode, expected in zip(ended, map(json.loads, lines), strict=True):
        steps = list(episode.steps())
        presses, held = [], 0
        for event in (action for _, actions in steps for action in actions):
            if isinstance(event, wobdemo.PointerEvent):
                presses += [[event.x, event.y]] if event.buttonmask & ~held & 1 else []
                held = event.buttonmask
                assert steps[0][0][event.y, event.x].shape == (3,)
        assert (episode.instruction, episode.reward) == (
            expected["instruction"],
            expected["reward"],
        )
        assert presses == expected["presses"]
        assert episode.complete != expected["began_before_recording"]
        assert episode.duration == pytest.approx(
            expected["end"] - max(0, expected["start"]), abs=2e-3
        )
        if expected["first_frame_sha256_16"]:
            digest = hashlib.sha256(steps[0][0].tobytes()).hexdigest()
            assert digest[:16] == expected["first_frame_sha256_16"]
    assert [episode.outcome for episode in ended].count("unknown") == 7
    assert (unfinished.index, unfinished.complete, unfinished.outcome) == (124, False, "unknown")
    assert unfinished.path.endswith("demo-ClickButton.tgz!demo-ClickButton")


def test_a_recording_in_which_nothing_ends_is_one_episode():
    (episode,) = wobdemo.load(shared("recordings/demo-CountSides.tar.gz"), area="screen")
    assert (episode.task, episode.instruction, episode.complete) == ("count-sides", None, False)
    assert episode.duration == pytest.approx(118.9, abs=0.1)
    steps = [(frame.shape, len(actions)) for frame, actions in episode.steps(fps=1)]
    assert {shape for shape, _ in steps} == {(768, 1024, 3)}
    assert (len(steps), sum(count for _, count in steps)) == (119, 2080)


def test_listing_decodes_nothing_and_walking_is_one_pass(
    click_button_2017, tmp_path, updates_decoded
):
    episodes = wobdemo.load(shutil.copytree(click_button_2017, tmp_path / "fresh"))
    assert not updates_decoded
    tracemalloc.start()
    assert sum(1 for episode in episodes for _ in episode.steps()) > 1800
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(updates_decoded) == 947
    assert peak < 30e6  # The file has 48 MB.


def test_any_order_gives_the_same_pixels(click_button_2017):
    episodes = wobdemo.load(click_button_2017)
    forward = {n: contents(episodes[n]) for n in (3, 60, 61, 124)}
    assert {n: contents(episodes[n]) for n in (124, 61, 3, 60)} == forward
