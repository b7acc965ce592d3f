import itertools
import pickle
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wobdemo
from tests.support.recordings import blocks_of, contents, fbs, picture, write_episodes
from wobdemo import KeyEvent, PointerEvent
from wobdemo.core.episode_info import EpisodeResult, EpisodeStart
from wobdemo.protocols.rfb.wire import Encoding
from wobdemo.storage.fbs.manifest import Manifest
from wobdemo.storage.fbs.writer import RecordingWriter

pointers = st.builds(PointerEvent, st.integers(0, 159), st.integers(0, 209), st.integers(0, 255))
happenings = (
    pointers | st.builds(KeyEvent, st.integers(0, 0xFFFF), st.booleans()) | st.integers(0, 5)
)
episodes = st.tuples(
    st.text(), st.floats(-1, 1), st.lists(st.tuples(st.integers(1, 300), happenings), max_size=8)
)


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    folder = write_episodes(tmp_path_factory.mktemp("whole") / "r")
    return folder, [contents(episode) for episode in wobdemo.load(folder)]


@given(st.lists(episodes, min_size=1, max_size=3), st.sampled_from([Encoding.RAW, Encoding.ZLIB]))
def test_what_is_written_is_read(tmp_path_factory, script, encoding):
    folder = tmp_path_factory.mktemp("trip") / "r"
    writer = RecordingWriter(folder, Manifest("any", "agent", None), encoding, 12)
    timelines = []
    for words, reward, steps in script:
        timeline = list(
            zip(itertools.accumulate(s[0] for s in steps), (s[1] for s in steps), strict=True)
        )
        writer.begin(EpisodeStart(words, seed=7), picture(9), None)
        for time_ms, what in timeline:
            writer.frame(time_ms, picture(what)) if isinstance(what, int) else writer.event(
                time_ms, what
            )
        writer.end(EpisodeResult(sum(step[0] for step in steps), reward, reward))
        timelines.append(timeline)
    writer.close()
    read = list(zip(wobdemo.load(folder), script, timelines, strict=True))
    for episode, (words, reward, _), timeline in reversed(read):
        assert (episode.instruction, episode.reward, episode.raw_reward) == (words, reward, reward)
        assert episode.events() == [(t / 1000, e) for t, e in timeline if not isinstance(e, int)]
        pictures = [(0, 9), *((t, n) for t, n in timeline if isinstance(n, int))]
        frames = episode.frames_at(t / 1000 for t, _ in pictures)
        assert all(
            np.array_equal(f, picture(n)) for f, (_, n) in zip(frames, pictures, strict=True)
        )


@given(st.randoms(use_true_random=False))
def test_block_edges_mean_nothing(tmp_path_factory, whole, random):
    folder = shutil.copytree(whole[0], tmp_path_factory.mktemp("split") / "r")
    for name in ("server.fbs", "client.fbs"):
        start, blocks = blocks_of(folder / name)
        pieces = []
        for time_ms, group in itertools.groupby(blocks, lambda block: block[0]):
            data = b"".join(payload for _, payload in group)
            cuts = sorted({0, len(data), *(random.randrange(len(data)) for _ in range(4))})
            pieces += [(time_ms, data[a:b]) for a, b in itertools.pairwise(cuts)]
        (folder / name).write_bytes(fbs(pieces, start))
    assert [contents(episode) for episode in wobdemo.load(folder)] == whole[1]


def test_steps_pair_each_frame_with_what_was_done_while_it_showed(whole):
    episode = pickle.loads(pickle.dumps(wobdemo.load(whole[0])[1]))
    steps = list(episode.steps(fps=4))
    assert [frame.tobytes() for frame, _ in steps] == [picture(n).tobytes() for n in (2, 2, 3, 3)]
    assert [len(actions) for _, actions in steps] == [0, 0, 2, 2]
    steps[0][0][:] = 0
    assert steps[1][0].any()


def test_a_recording_is_readable_while_it_grows(tmp_path):
    writer = RecordingWriter(tmp_path / "r", Manifest("any", "human", None), Encoding.ZLIB, 12)
    writer.begin(EpisodeStart("A"), picture(0), None)
    (running,) = wobdemo.load(tmp_path)
    writer.end(EpisodeResult(500, 1, 1))
    writer.begin(EpisodeStart("B"), picture(1), None)
    assert [episode.complete for episode in wobdemo.load(tmp_path)] == [True, False]
    assert np.array_equal(next(running.steps())[0], picture(0))
    writer.close()
