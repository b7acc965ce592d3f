import json
import logging
import pickle
import shutil

import pytest

import wobdemo
from tests.support.recordings import (
    contents,
    instruction,
    picture,
    pointer,
    reward,
    write_2017,
    write_episodes,
)
from wobdemo.core.episode_info import EpisodeResult, EpisodeStart
from wobdemo.protocols.rfb.wire import Encoding
from wobdemo.storage.fbs.manifest import Manifest
from wobdemo.storage.fbs.writer import RecordingWriter
from wobdemo.storage.loading import iterate


@pytest.fixture(params=[False, True], ids=["files", "catalogue"])
def listed(request):
    return lambda *paths: list(iterate(paths, with_discarded=True, cached=request.param))


def test_copies_count_once_with_one_note(tmp_path, listed, caplog):
    original = write_episodes(tmp_path / "a")
    shutil.copytree(original, tmp_path / "b" / "renamed")
    shutil.make_archive(tmp_path / "c", "gztar", original)
    write_episodes(tmp_path / "d")  # The same labels and pixels, but another recording.
    with caplog.at_level(logging.INFO):
        episodes = listed(tmp_path)
    assert [one.path for one in episodes] == [str(original)] * 3 + [str(tmp_path / "d")] * 3
    (note,) = caplog.records
    assert note.levelno == logging.INFO
    assert f"{tmp_path}/b/renamed is a copy of {original}" in note.message
    assert "1 more recording" in note.message
    assert len(listed(original, tmp_path / "b")) == 3


def test_a_copy_that_went_on_growing_gives_its_later_episodes(tmp_path, listed):
    writer = RecordingWriter(
        tmp_path / "b", Manifest("enter-text", "human", None), Encoding.ZLIB, 12
    )
    for seed in range(3):
        writer.begin(EpisodeStart("Go.", seed=seed), picture(seed), None)
        if seed == 1:
            shutil.copytree(tmp_path / "b", tmp_path / "a")
        writer.end(EpisodeResult(1000, 0.9, 1))
    writer.close()
    wobdemo.load(tmp_path / "a")[0].mark(discarded=True)
    assert [(one.seed, one.complete, one.discarded) for one in listed(tmp_path)] == [
        (0, True, True),
        (1, True, False),
        (2, True, False),
    ]


def test_the_marks_of_every_copy_hold_and_can_be_changed(tmp_path, listed):
    shutil.copytree(write_episodes(tmp_path / "a"), tmp_path / "b")
    wobdemo.load(tmp_path / "a")[1].mark(verified=True, note="Slow.")
    wobdemo.load(tmp_path / "b")[1].mark(verified=False, note="Odd.", discarded=True)
    merged = listed(tmp_path)[1]
    assert (merged.verified, merged.note, merged.discarded) == (False, "Slow.\nOdd.", True)
    sent_to_a_worker = pickle.loads(pickle.dumps(merged))
    assert contents(sent_to_a_worker) == contents(wobdemo.load(tmp_path / "a")[1])
    merged.mark(discarded=False, verified=True, note="")
    merged = listed(tmp_path)[1]
    assert (merged.verified, merged.note, merged.discarded) == (True, None, False)


def test_a_whole_copy_stands_in_for_a_damaged_one(tmp_path, listed):
    whole = shutil.copytree(write_episodes(tmp_path / "a"), tmp_path / "b")
    data = bytearray((whole / "server.fbs").read_bytes())
    data[len(data) * 3 // 4] ^= 1
    (tmp_path / "a" / "server.fbs").write_bytes(data)
    with pytest.warns(wobdemo.RecordingWarning, match="a/server.fbs"):
        episodes = listed(tmp_path)
    assert [(one.path, one.complete) for one in episodes] == [(str(whole), True)] * 3


def test_recordings_that_only_began_together_stay_apart(tmp_path, listed, monkeypatch):
    rows = [instruction(1, "A"), reward(2, 1)]
    for name, x in [("a", 20), ("b", 30), ("copy of a", 20)]:
        write_2017(tmp_path / name, rows, inputs=[(1500, pointer(x, 80))])
    with monkeypatch.context() as patch:
        patch.setattr("time.time", lambda: 1_700_000_000.0)
        write_episodes(tmp_path / "job-1", [1])
        write_episodes(tmp_path / "job-2", [1])
    names = {one.path.rpartition("/")[2] for one in listed(tmp_path)}
    assert names == {"a", "b", "job-1", "job-2"}


def test_identical_stanford_files_count_separately(tmp_path, listed):
    for name in ("a.json", "b.json"):
        (tmp_path / name).write_text(json.dumps({"utterance": "Go.", "states": []}))
    assert len(listed(tmp_path)) == 2


@pytest.mark.parametrize("without_manifest", ["a", "b"])
def test_a_copy_that_lost_its_manifest_is_still_a_copy(tmp_path, listed, without_manifest):
    shutil.copytree(write_episodes(tmp_path / "a"), tmp_path / "b")
    wobdemo.load(tmp_path / "a")[0].mark(withdrawn=True)
    (tmp_path / without_manifest / "wobdemo.json").unlink()
    assert [one.withdrawn for one in listed(tmp_path)] == [True, False, False]
