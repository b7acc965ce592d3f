"""Loading, listing and rendering."""

import gzip
import itertools
import json
import shutil
import sys
import tarfile

import wobdemo
from benchmarks.measuring import WOBDEMO, medians, process, row, seconds, timed
from tests.support import legacy_python, shared
from tests.support.peers import TO_YUV
from tests.support.recordings import blocks_of, fbs, write_episodes
from wobdemo.core.episode import step_times
from wobdemo.outputs.video import ffmpeg
from wobdemo.outputs.video.layout import VideoOptions, video_frames

WALK = """import sys, wobdemo
for episode in wobdemo.load(sys.argv[1]):
    for frame, actions in episode.steps(): pass"""
# What any reader in Python must do: no parsing, no decoding, and no input.
BARE_WALK = """import sys, numpy
with open(sys.argv[1] + "/server.fbs", "rb") as file:
    while file.read(1 << 16): pass
frame = numpy.ones((210, 160, 3), "uint8")
for _ in range(int(sys.argv[2])): frame.copy()"""
GZIP_AND_JSON = """import gzip, json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.json.gz"):
    json.loads(gzip.decompress(path.read_bytes()))"""


def click_button(work):
    if not (work / "demo-ClickButton").exists():
        with tarfile.open(shared("recordings/demo-ClickButton.tgz")) as archive:
            archive.extractall(work, filter="data")
    return work / "demo-ClickButton"


def universe_reader(work):
    """The command that makes the same frames as we do."""
    recording = click_button(work)
    times = [
        e._reader.start_ms + time * 1000
        for e in wobdemo.load(recording)
        for time in step_times(e, 12)
    ]
    (work / "times.json").write_text(json.dumps(times))
    return [legacy_python(), "-m", "benchmarks.legacy_peer", recording, work / "times.json"]


def render(work):
    command, alone = rendering(work, VideoOptions(scale=1, plain=True))
    imports = timed("env", "OPENBLAS_NUM_THREADS=1", sys.executable, "-c", "import click, numpy")
    old = timed(*universe_reader(work), work / "old.mp4")
    ours, old, alone, imports = medians(timed(*command), old, alone, imports, rounds=9)
    name = f"`render --plain`, whole process ({process(*command)[1]:.0f} MB)"
    row(name, "Universe's reader feeding imageio", ours, old, faster=3)
    row("the same", "ffmpeg alone", ours, alone, within=1.25)
    row("its floor: importing click and numpy", "ffmpeg alone", imports, alone)

    command, alone = rendering(work, VideoOptions())
    name = f"`render`, whole process ({process(*command)[1]:.0f} MB)"
    row(name, "ffmpeg alone", *medians(timed(*command), alone), within=1.5)


def rendering(work, options):
    """Our command, and a timer of ffmpeg on the same frames."""
    recording = click_button(work)
    with (work / "frames").open("wb") as raw:
        for frame in video_frames(wobdemo.load(recording), options):
            raw.write(frame.tobytes())
    height, width, _ = frame.shape
    source = f"-y -f rawvideo -pix_fmt rgb24 -s {width}x{height} -r 12 -i -".split()
    coding = ffmpeg.coding(width * height, 12, ".mp4", work / "alone.mp4")
    coding[coding.index("-vf") + 1] = f"{TO_YUV},{coding[coding.index('-vf') + 1]}"
    command = WOBDEMO, "render", recording, "-o", work / "ours.mp4", *["--plain"] * options.plain
    return command, timed(ffmpeg.executable(), *source, *coding, source=work / "frames")


def load(work):
    recording = click_button(work)
    frames = sum(len(step_times(episode, 12)) for episode in wobdemo.load(recording))
    ours, bare, theirs = medians(
        timed(sys.executable, "-c", WALK, recording),
        timed(sys.executable, "-c", BARE_WALK, recording, frames),
        timed(*universe_reader(work)),
        rounds=15,
    )
    row("all frames through `load`, whole process", "Universe's reader", ours, theirs, faster=4)
    row("its floor: numpy, the file's bytes, and copies", "Universe's reader", bare, theirs)


def repeated(source, target, times):
    """A 2017 recording that goes on for several times as long."""
    target.mkdir()
    period_ms = 240_000
    for name, handshake in (("server.fbs", 5), ("client.fbs", 3)):
        start, blocks = blocks_of(source / name)
        with (target / name).open("wb") as file:
            file.write(fbs(blocks, start, closed=False))
            for turn in range(1, times):
                file.writelines(
                    len(data).to_bytes(4) + data + (time_ms + turn * period_ms).to_bytes(4)
                    for time_ms, data in blocks[handshake:]
                )
    rows = [json.loads(line) for line in (source / "rewards.demo").read_text().splitlines()]
    rows = [one for one in rows if one.get("timestamp", 0) > start - 5]
    with (target / "rewards.demo").open("w") as file:
        for turn, one in itertools.product(range(times), rows):
            print(
                json.dumps({**one, "timestamp": one["timestamp"] + turn * period_ms / 1000}),
                file=file,
            )
    shutil.copy(source / "env_id.txt", target)
    return target


def seek(work):
    hours = {
        "ours": write_episodes(work / "hour", [1] * 2400),
        "2017": repeated(click_button(work), work / "hour-2017", 15),
    }
    for name, recording in hours.items():
        episodes = wobdemo.load(recording)
        early = episodes[3]
        late = next(e for e in episodes[::-1] if abs(e.duration - early.duration) < 0.002)
        measures = [lambda e=e: 1000 * seconds(lambda: list(e.steps())) for e in (late, early)]
        medians(*measures, rounds=1)
        row(
            f"a late episode of an hour ({name}), second time",
            "an early one",
            *medians(*measures, rounds=21),
            within=2,
            unit="ms",
        )
        shutil.rmtree(recording)


def summary(work):
    samples = sorted(shared("stanford").glob("*/*.json*"))
    packed = [
        s.read_bytes() if s.suffix == ".gz" else gzip.compress(s.read_bytes()) for s in samples
    ]
    for number in range(15_000):
        path = work / "stanford" / samples[number % len(samples)].parent.name / f"{number}.json.gz"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(packed[number % len(samples)])
    ours = timed(WOBDEMO, "ls", "--summary", work / "stanford")
    theirs = timed(sys.executable, "-c", GZIP_AND_JSON, work / "stanford")
    row(
        "`ls --summary`, 15,000 Stanford files",
        "gzip and json",
        *medians(ours, theirs, rounds=1),
        faster=2,
    )


def start(work):
    pair = timed(WOBDEMO, "--help"), timed(sys.executable, "-c", "import click")
    row("`wobdemo --help`", "importing click", *medians(*pair, rounds=31), within=2)


def scale(work):
    small = click_button(work)
    large = repeated(small, work / "tenfold", 10)
    commands = {
        "ls": [],
        "render": ["-o", work / "out.mp4"],
        "export": ["-o", work / "out", "--level", "frames", "--force"],
    }
    for name, options in commands.items():
        (time, memory), (base_time, base_memory) = (
            process(WOBDEMO, name, path, *options) for path in (large, small)
        )
        row(f"`{name}` at ten times the size", "the original", time, base_time, within=12)
        row("its memory", "the original", memory, base_memory, within=1.3, unit="MB")
    shutil.rmtree(large)
