import re
import resource
import subprocess

import imageio_ffmpeg
import numpy as np
import pytest
from PIL import Image

from tests.support import run, shared
from tests.support.recordings import picture, write_episodes


@pytest.fixture
def folder(tmp_path):
    return write_episodes(tmp_path / "r")


def watch(video):
    """The frames, and ffmpeg's description of the stream."""
    command = [
        imageio_ffmpeg.get_ffmpeg_exe(),
        "-i",
        f"file:{video}",
        "-sws_flags",
        "accurate_rnd+full_chroma_int",
    ]
    done = subprocess.run(
        [*command, "-f", "rawvideo", "-pix_fmt", "rgb24", "-"], capture_output=True
    )
    stream = re.search(r"Video: .*?, (\d+)x(\d+)\b.*", done.stderr.decode())
    return np.frombuffer(done.stdout, np.uint8).reshape(
        -1, int(stream[2]), int(stream[1]), 3
    ), stream[0]


def alike(one, other):
    return np.abs(one.astype(int) - other).mean() < 5


def test_plain_video_has_the_pixels_in_true_colours(folder, tmp_path):
    run("render", "-d", folder, "-f", 12, "-s", 1, "-g", "1x1", "--plain", cwd=tmp_path)
    frames, stream = watch(tmp_path / "out.mp4")
    assert frames.shape == (36, 210, 160, 3)
    assert all(alike(frames[6 * n + 1], picture(n)) for n in range(6))
    assert np.abs(frames[0, 20, 80].astype(int) - (255, 255, 0)).max() <= 3
    assert re.search(r"h264.*yuv420p\(tv, bt709", stream)
    data = (tmp_path / "out.mp4").read_bytes()
    assert data.index(b"moov") < data.index(b"mdat")


def test_the_default_is_doubled_with_pointer_keys_and_caption(folder, tmp_path):
    run("render", folder, cwd=tmp_path)
    frames, _ = watch(tmp_path / "out.mp4")
    assert frames.shape == (36, 468, 320, 3)
    assert alike(frames[0, :420:2, ::2], picture(0))
    for before, after, (rows, columns) in [
        (9, 10, np.s_[200:220, :14]),
        (5, 6, np.s_[396:420, :20]),
    ]:
        assert not alike(frames[before, rows, columns], frames[after, rows, columns])
    assert not alike(frames[0, 444:], frames[12, 444:])


@pytest.mark.parametrize(
    ("options", "shape"),
    [
        ("-s 2", (18, 210, 160)),
        ("-s 500", (3, 210, 160)),
        ("-f 5 --scale 3", (15, 630, 480)),
        ("-g 2x1", (24, 210, 320)),
        ("-g 2x2", (12, 420, 320)),
        ("--area screen --outcome failure", (12, 768, 1024)),
    ],
)
def test_options_drop_no_episode(folder, tmp_path, options, shape):
    run("render", folder, "--plain", *options.split(), cwd=tmp_path)
    assert watch(tmp_path / "out.mp4")[0].shape[:3] == shape


def test_split_gifs(folder, tmp_path):
    run("render", folder, "--plain", "--split", "--episodes", "1-2", "-o", tmp_path / "a.gif")
    assert sorted(path.name for path in tmp_path.glob("*.gif")) == ["a-0001.gif", "a-0002.gif"]
    first = np.asarray(Image.open(tmp_path / "a-0002.gif").convert("RGB"), int)
    assert np.abs(first - picture(4)).max() <= 3


@pytest.mark.parametrize("name", ["-x.mp4", "a:b %d.mp4", "new/é.MP4"])
def test_odd_names_are_just_names(folder, tmp_path, name):
    run("render", folder, f"--output={name}", cwd=tmp_path)
    assert len(watch(tmp_path / name)[0]) == 36


def test_a_failed_render_keeps_the_earlier_file(folder, tmp_path):
    (tmp_path / "out.mp4").write_text("earlier")

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    assert "out.mp4" in run("render", folder, cwd=tmp_path, preexec_fn=little_room, status=1).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.mp4", "r"]
    assert (tmp_path / "out.mp4").read_text() == "earlier"


def test_a_2017_recording_without_episodes_renders_whole(tmp_path):
    run("render", shared("recordings/demo-CountSides.tar.gz"), "--plain", cwd=tmp_path)
    assert len(watch(tmp_path / "out.mp4")[0]) == 1428
