"""Feeds frames to imageio-ffmpeg's ffmpeg. Its own writer never checks the exit status."""

from __future__ import annotations

import contextlib
import fcntl
import importlib.util
import itertools
import os
import struct
import subprocess
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path

import numpy as np

from wobdemo.core.errors import UsageError, WobdemoError, cause_of
from wobdemo.core.files import staged
from wobdemo.core.screen import Frame
from wobdemo.outputs.video.yuv import Planes

SUFFIXES = (".mp4", ".gif")
MAX_SIDE = 8192
MAX_GIF_FPS = 50
"""Browsers show a GIF's frame for 100 ms if it asks for less than 20."""

# Untagged BT.601, the default, shows MiniWoB's yellow as (255, 238, 0) in most players.
_TAG_BT709 = "setparams=colorspace=bt709:color_primaries=bt709:color_trc=bt709:range=tv"
# On flat pages that mostly stand still, a fixed quantiser and these two tools give files as small
# and as true as slower presets do.
_H264 = "-c:v libx264 -preset ultrafast -qp 14 -x264-params cabac=1:partitions=i4x4"
_FROM_IVF = "-v error -xerror -y -probesize 32 -f ivf -c:v rawvideo -i -"
# A palette for each frame: one for the whole film would need all of it in memory.
_TO_PALETTE = (
    "split[a][b];[a]palettegen=stats_mode=single:reserve_transparent=0[p];"
    "[b][p]paletteuse=new=1:dither=none"
)


def executable() -> str:
    # Asking imageio-ffmpeg would first run its ffmpeg as a test, which a short render feels.
    spec = importlib.util.find_spec("imageio_ffmpeg")
    if spec and spec.origin and not os.environ.get("IMAGEIO_FFMPEG_EXE"):
        for bundled in Path(spec.origin).parent.glob("binaries/ffmpeg-*"):
            if os.access(bundled, os.X_OK):
                return str(bundled)
    import imageio_ffmpeg

    try:
        return str(imageio_ffmpeg.get_ffmpeg_exe())
    except RuntimeError:
        raise WobdemoError(
            "ffmpeg was not found. Install it, or set IMAGEIO_FFMPEG_EXE to it."
        ) from None


def check_name(output: Path) -> None:
    if output.suffix.lower() not in SUFFIXES:
        raise UsageError(f"{output}: a video's name must end in .mp4 or .gif.")
    if output.is_dir():
        raise UsageError(f"{output}: this is a folder. Give the video another name.")


def coding(pixels: int, fps: float, suffix: str, target: Path) -> list[str]:
    """ffmpeg's arguments after the input."""
    repeat = f"fps={_rate(fps)}"
    if suffix.lower() == ".gif":
        return ["-vf", f"{_TO_PALETTE},{repeat}", "-f", "gif", f"file:{target}"]
    # On small frames, threads cost more than they save.
    threads = ["-threads", "1", "-filter_threads", "1"] if pixels < 200_000 else []
    container = ["-movflags", "+faststart", "-f", "mp4", f"file:{target}"]
    return ["-vf", f"{_TAG_BT709},{repeat}", *_H264.split(), *threads, *container]


def _rate(fps: float) -> Fraction:
    return Fraction(fps).limit_denominator(1001)


class _Ivf:
    """Frames in IVF, the simplest container with times.

    Most frames repeat the one before. Those are left out, and ffmpeg's fps filter puts them back.
    """

    def __init__(self, first: Frame, rest: Iterable[Frame], fps: float, as_yuv: bool) -> None:
        self.count, self._as_yuv = 0, as_yuv
        self._first, self._rest, self._rate = first, rest, _rate(fps)

    def __iter__(self) -> Iterator[bytes | memoryview]:
        height, width, _ = self._first.shape
        rate = self._rate.numerator, self._rate.denominator
        planes = Planes(width, height) if self._as_yuv else None
        layout = (b"I420", planes.width, planes.height) if planes else (b"RGB\x18", width, height)
        yield struct.pack("<4sHH4sHHII8x", b"DKIF", 0, 32, *layout, *rate)
        sent, sent_at = None, 0
        frames = itertools.chain([self._first], self._rest)
        window = deque(itertools.islice(frames, 2))
        while window:
            window.extend(itertools.islice(frames, 1))
            number, frame = self.count, window.popleft()
            self.count += 1
            # ffmpeg guesses the rate from the first gaps, makes the last frame as long as the gap
            # before it, and takes a long gap for a broken time.
            at_an_end = number < 4 or len(window) < 2
            if frame is not sent or at_an_end or number - sent_at >= self._rate:
                sent, sent_at = frame, number
                pixels = planes.of(frame) if planes else np.ascontiguousarray(frame)
                yield struct.pack("<IQ", pixels.size, number)
                yield pixels.data


def write_video(frames: Iterable[Frame], output: Path, fps: float) -> int:
    """Returns the number of frames. The file gets its name only once it is whole."""
    frames = iter(frames)
    if (first := next(frames, None)) is None:
        raise WobdemoError(f"{output}: not written, since no frame could be read.")
    height, width, _ = first.shape
    if max(width, height) > MAX_SIDE:
        raise UsageError(
            f"{output}: {width}x{height} pixels is over the limit of {MAX_SIDE} a side."
            " Use a smaller --grid or --scale."
        )
    remedy = "Check the folder and its free space, or choose another with --output."
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with staged(output) as draft:
            draft.touch()
            arguments = [*_FROM_IVF.split(), *coding(width * height, fps, output.suffix, draft)]
            stream = _Ivf(first, frames, fps, as_yuv=output.suffix.lower() == ".mp4")
            status, said = _feed([executable(), *arguments], stream)
            if said or status:  # With the disk full it may complain, and still exit with 0.
                cause = said.splitlines()[0] if said else f"exit status {status}"
                raise WobdemoError(f"{output}: ffmpeg failed: {cause}. {remedy}")
    except OSError as error:
        raise WobdemoError(f"{output}: cannot be written: {cause_of(error)}. {remedy}") from None
    return stream.count


def _feed(arguments: list[str], pieces: Iterable[bytes | memoryview]) -> tuple[int, str]:
    """The exit status, and the first complaints."""
    heard, told = os.pipe()
    os.set_blocking(told, False)  # Once this pipe is full, further complaints are dropped.
    with open(heard, errors="replace") as complaints:
        try:
            process = subprocess.Popen(
                arguments, stdin=subprocess.PIPE, stderr=told, process_group=0
            )
        except OSError as error:
            raise WobdemoError(
                f"{arguments[0]}: ffmpeg does not start: {cause_of(error)}."
                " Reinstall imageio-ffmpeg, or correct IMAGEIO_FFMPEG_EXE."
            ) from None
        finally:
            os.close(told)
        return _write_all(process, pieces), complaints.read(2000).strip()


def _write_all(process: subprocess.Popen[bytes], pieces: Iterable[bytes | memoryview]) -> int:
    assert process.stdin
    if sys.platform == "linux":
        with contextlib.suppress(OSError):  # A pipe that holds whole frames lets both sides work.
            fcntl.fcntl(process.stdin, fcntl.F_SETPIPE_SZ, 1 << 20)
    try:
        process.stdin.writelines(pieces)
        process.stdin.close()
        return process.wait()
    except BrokenPipeError:
        return process.wait() or 1
    finally:
        process.kill()
        process.wait()
        with contextlib.suppress(OSError):
            process.stdin.close()
