import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

import wobdemo
from tests.support.recordings import as_released, edit_rows, picture, write_episodes
from wobdemo.core.episode_info import EpisodeResult, EpisodeStart
from wobdemo.protocols.rfb.wire import Encoding
from wobdemo.storage import marks
from wobdemo.storage.fbs.manifest import Manifest
from wobdemo.storage.fbs.writer import RecordingWriter


@pytest.fixture
def folder(tmp_path):
    return write_episodes(tmp_path / "r")


def verdicts(path):
    return [episode.verified for episode in wobdemo.load(path)]


@pytest.mark.parametrize("packed", [False, True])
def test_each_mark_keeps_its_latest_value_and_leaves_the_others_alone(folder, packed):
    path = shutil.make_archive(folder, "zip", folder) if packed else folder
    first, second, third = wobdemo.load(path)
    first.mark(verified=False, note="Old.")
    first.mark(verified=True)
    first.mark(note="Zoë\nhesitated.")
    second.mark(discarded=True)
    second.mark(verified=True, note="Still discarded.")
    third.mark(verified=False, note="Gone.")
    third.mark(note="")
    found = [(episode.index, episode.verified, episode.note) for episode in wobdemo.load(path)]
    assert found == [(0, True, "Zoë\nhesitated."), (2, False, None)]
    assert (folder / "reviews.jsonl").exists() != packed


def test_the_file_that_older_releases_read_holds_only_discards_and_restores(folder):
    episode = wobdemo.load(folder)[0]
    episode.mark(discarded=True, verified=True, note="A note.")
    episode.mark(verified=False)
    rows = [json.loads(line) for line in (folder / "marks.jsonl").read_text().splitlines()]
    assert [(row["episode"], row["discarded"]) for row in rows] == [(0, True)]


def test_marks_written_at_once_are_all_kept(tmp_path):
    episodes = wobdemo.load(write_episodes(tmp_path / "r", [1] * 8))
    changes = [{"verified": True}, {"note": "x" * 20_000}, {"discarded": False}]
    with ThreadPoolExecutor(6) as pool:
        for job in [pool.submit(one.mark, **change) for one in episodes for change in changes]:
            job.result()
    assert [(one.verified, len(one.note)) for one in wobdemo.load(tmp_path)] == [(True, 20_000)] * 8


@pytest.mark.parametrize("released", [False, True])
def test_a_verdict_lapses_when_a_label_changes(folder, released):
    if released:
        as_released(folder)
    for episode in wobdemo.load(folder):
        episode.mark(verified=True, note="Kept.")
    edit_rows(folder, lambda rows: rows[6]["wobdemo"].update(seed=9))
    assert verdicts(folder) == [True, None, True]
    assert wobdemo.load(folder)[1].note == "Kept."


def test_a_verdict_lapses_when_input_without_a_checksum_changes(folder):
    wobdemo.load(as_released(folder))[0].mark(verified=True)
    data = (folder / "client.fbs").read_bytes()
    (folder / "client.fbs").write_bytes(data.replace(b"\5\1\0\x0a", b"\5\1\0\x0b"))
    assert verdicts(folder) == [None] * 3


def test_a_damaged_episode_has_no_verdict(folder):
    wobdemo.load(folder)[2].mark(verified=True)
    (folder / "dom.jsonl.gz").write_bytes((folder / "dom.jsonl.gz").read_bytes()[:-1])
    with pytest.warns(wobdemo.RecordingWarning, match="cut short"):
        damaged = wobdemo.load(folder)[2]
    assert damaged.verified is None
    damaged.mark(verified=True)
    with pytest.warns(wobdemo.RecordingWarning, match="cut short"):
        assert verdicts(folder) == [None] * 3


def test_a_verdict_holds_while_its_recording_grows(tmp_path):
    writer = RecordingWriter(tmp_path / "r", Manifest("any", "human", None), Encoding.ZLIB, 12)
    for n in range(2):
        writer.begin(EpisodeStart("A"), picture(n), None)
        writer.end(EpisodeResult(500, 1, 1))
        wobdemo.load(tmp_path)[n].mark(verified=True)
    writer.close()
    assert verdicts(tmp_path) == [True, True]


def test_a_mark_goes_into_the_file_that_is_there_whatever_its_case(folder):
    marks.mark_beside(folder, 0, True)
    (folder / "marks.jsonl").rename(folder / "MARKS.JSONL")
    wobdemo.load(folder)[0].mark(discarded=True)
    assert [episode.index for episode in wobdemo.load(folder)] == [2]


def test_a_note_that_is_too_long_is_refused_and_nothing_is_stored(folder):
    with pytest.raises(wobdemo.WobdemoError, match="The note is over 100,000 characters"):
        wobdemo.load(folder)[0].mark(discarded=True, note="x" * 100_001)
    assert len(wobdemo.load(folder)) == 3
