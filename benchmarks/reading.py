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
from tests.support.recordings import blocks_of, fbs, write_episodes
from wobdemo.episode import step_times
from wobdemo.video import ffmpeg, film

WALK = """import sys, wobdemo
for episode in wobdemo.load(sys.argv[1]):
    for frame, actions in episode.steps(): pass"""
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
        e._track.start_ms + time_ms
        for e in wobdemo.load(recording)
        for time_ms in step_times(e, 12)
    ]
    (work / "times.json").write_text(json.dumps(times))
    return [legacy_python(), "-m", "benchmarks.legacy_peer", recording, work / "times.json"]


def render(work):
    recording = click_button(work)
    for plain in (True, False):
        with (work / "frames").open("wb") as raw:
            for frame in film.frames(
                wobdemo.load(recording), film.Style(scale=2 - plain, plain=plain)
            ):
                raw.write(frame.tobytes())
        command = WOBDEMO, "render", recording, "-o", work / "ours.mp4", *["--plain"] * plain
        height, width, _ = frame.shape
        alone = [ffmpeg.executable(), *f"-y -f rawvideo -pix_fmt rgb24 -s {width}x{height}".split()]
        alone += [
            "-r",
            12,
            "-i",
            "-",
            *ffmpeg.coding(width * height, 12, ".mp4", work / "alone.mp4"),
        ]
        ours, theirs = medians(timed(*command), timed(*alone, source=work / "frames"))
        name = f"`render{' --plain' * plain}`, whole process ({process(*command)[1]:.0f} MB)"
        if plain:
            (old,) = medians(timed(*universe_reader(work), work / "old.mp4"), rounds=3)
            row(name, "Universe's reader feeding imageio", ours, old, faster=3)
        row(name, "ffmpeg alone", ours, theirs, within=1.25 if plain else 1.5)


def load(work):
    pair = timed(sys.executable, "-c", WALK, click_button(work)), timed(*universe_reader(work))
    row(
        "all frames through `load`, whole process",
        "Universe's reader",
        *medians(*pair, rounds=9),
        faster=4,
    )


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
