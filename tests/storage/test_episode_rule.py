import struct

import pytest

import wobdemo
from tests.support.recordings import (
    START,
    done,
    fill,
    instruction,
    pointer,
    reward,
    row,
    write_2017,
)
from wobdemo import KeyEvent, PointerEvent


def found(tmp_path, rows):
    episodes = wobdemo.load(write_2017(tmp_path / "r", rows))
    return [(e.instruction, e.reward, e.outcome, e.complete) for e in episodes]


@pytest.mark.parametrize(
    "end",
    [
        [done(2, "0.84"), reward(2.001, 0.84)],
        [reward(2, 0.84), done(2.001, "0.8")],
        [reward(2, 0.84, method="env.reward")],
        [done(2, "0.84")],
        [done(2, "0.84"), reward(2, None)],
    ],
)
def test_the_text_and_the_reward_are_one_end(tmp_path, end):
    assert found(tmp_path, [instruction(1, "A"), *end]) == [("A", 0.84, "success", True)]


def test_a_lost_reward_is_unknown_and_does_not_move_to_the_next_episode(tmp_path):
    rows = [instruction(1, "A"), done(2, "0.00"), instruction(3, "B"), reward(3.5, 0.9, ends=False)]
    assert found(tmp_path, [*rows, reward(4, -1)]) == [
        ("A", None, "unknown", True),
        ("B", -1, "failure", True),
    ]


def test_a_reset_in_mid_task_splits_nothing(tmp_path):
    reset = [row(2, "v0.env.reset"), row(2, "v0.env.describe", env_state="running")]
    rows = [instruction(1, "A"), *reset, instruction(2.5, "A"), reward(3, 0.5)]
    assert found(tmp_path, rows) == [("A", 0.5, "success", True)]


def test_stale_lines_do_not_count_but_the_last_instruction_does(tmp_path):
    stale = [instruction(-9e7, "Old"), reward(-9e7, 1), '{"timestamp": 14{"version": 1}', "junk"]
    rows = [*stale, instruction(-2, "A"), reward(1, 0.5), instruction(50, "Later"), reward(51, 1)]
    assert found(tmp_path, rows) == [("A", 0.5, "success", False)]


def test_an_instruction_that_ended_before_the_recording_is_not_running(tmp_path):
    rows = [instruction(-5, "Old"), reward(-0.2, 1), instruction(1, "A"), reward(2, 0.5)]
    assert found(tmp_path, rows) == [("A", 0.5, "success", True)]


def test_a_damaged_line_never_joins_two_episodes(tmp_path):
    rows = [instruction(1, "A"), reward(2, 1), instruction(3, "B"), reward(4, -1)[:30]]
    with pytest.warns(wobdemo.RecordingWarning, match=r"rewards.demo: the line at byte \d+"):
        episodes = found(tmp_path, [*rows, instruction(5, "C"), reward(6, 1)])
    assert episodes == [("A", 1, "success", True), ("B", None, "unknown", False)]


def test_input_is_merged_by_absolute_time_without_the_probe_key(tmp_path):
    keys = struct.pack(">BBxxI", 4, 1, 0xBEEF1) + struct.pack(">BBxxI", 4, 1, 97)
    inputs = [(400, pointer(11, 76)), (600, pointer(20, 95, 1) + keys)]
    rows = [instruction(1, "A"), reward(2, 1)]
    (episode,) = wobdemo.load(write_2017(tmp_path / "r", rows, (), inputs, START + 0.5))
    assert episode.task == "click-tab-2"
    assert episode.events() == [(0.1, PointerEvent(10, 20, 1)), (0.1, KeyEvent(97))]


def test_a_press_outside_the_task_is_not_a_press_on_its_edge(tmp_path):
    states = [(0, 0, 1), (20, 95, 1), (20, 95, 0), (20, 95, 1), (500, 95, 1)]
    folder = write_2017(tmp_path / "r", [], (), [(100, pointer(*state)) for state in states])
    on_task = [(0, 0, 0), (10, 20, 0), (10, 20, 0), (10, 20, 1), (159, 20, 1)]
    for area, expected in (("task", on_task), ("screen", states)):
        (episode,) = wobdemo.load(folder, area=area)
        assert [event for _, event in episode.events()] == [PointerEvent(*s) for s in expected]


def test_the_viewers_pixel_format_changes_later_updates(tmp_path):
    rgb565 = bytes(4) + struct.pack(">BBBBHHHBBBxxx", 16, 16, 1, 255, 31, 63, 31, 11, 5, 0)
    updates = [(1, fill(b"\3\2\1\0")), (5000, fill(b"\xf8\x00"))]
    (episode,) = wobdemo.load(write_2017(tmp_path / "r", [], updates, [(4000, rgb565)]))
    assert [frame[0, 0].tolist() for frame, _ in episode.steps(0.2)] == [[1, 2, 3], [255, 0, 0]]


def test_damage_among_the_pixels_gives_the_frames_before_it(tmp_path):
    updates = [(1, fill(b"\3\2\1\0")), (5000, b"\0\0\0\1" + b"\xee" * 12)]
    (episode,) = wobdemo.load(write_2017(tmp_path / "r", [], updates))
    with pytest.warns(wobdemo.RecordingWarning, match=r"server.fbs: damaged at byte \d{6}"):
        assert len(list(episode.steps(1))) == 5


@pytest.mark.parametrize("segment_bytes", [16, 100, 1 << 18])
def test_messages_may_straddle_the_segments_in_which_input_is_read(
    tmp_path, monkeypatch, segment_bytes
):
    monkeypatch.setattr("wobdemo.storage.fbs.inputs._SEGMENT_BYTES", segment_bytes)
    clipboard = struct.pack(">BxxxI", 6, 900) + b"\5" * 900
    data = b"".join(pointer(10 + n, 80) + (clipboard if n == 40 else b"") for n in range(100))
    inputs = [(1000 + n, data[n : n + 7]) for n in range(0, len(data), 7)]
    rows = [instruction(1, "A"), reward(1.1, 1), instruction(1.101, "B"), reward(9, 1)]
    episodes = wobdemo.load(write_2017(tmp_path / "r", rows, (), inputs))
    assert [[event.x for _, event in e.events()] for e in episodes] == [
        [*range(17)],
        [*range(17, 100)],
    ]


def test_damaged_input_gives_what_came_before_it(tmp_path):
    inputs = [(100, pointer(10, 80)), (200, b"\x63"), (300, pointer(11, 80))]
    (episode,) = wobdemo.load(write_2017(tmp_path / "r", [], (), inputs))
    with pytest.warns(wobdemo.RecordingWarning, match=r"client.fbs: damaged at byte \d+"):
        assert len(episode.events()) == 1
