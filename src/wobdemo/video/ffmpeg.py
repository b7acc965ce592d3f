"""Feeds frames to imageio-ffmpeg's ffmpeg. Its own writer never checks the exit status."""

from __future__ import annotations

import contextlib
import itertools
import subprocess
import tempfile
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import numpy as np

from wobdemo.errors import UsageError, WobdemoError, cause_of
from wobdemo.files import staged
from wobdemo.screen import Frame

SUFFIXES = (".mp4", ".gif")
MAX_SIDE = 8192

# Untagged BT.601, the default, shows MiniWoB's yellow as (255, 238, 0) in most players.
_TO_BT709 = (
    "pad=ceil(iw/2)*2:ceil(ih/2)*2,"
    "scale=out_color_matrix=bt709:out_range=tv:flags=bicubic+accurate_rnd,format=yuv420p,"
    "setparams=colorspace=bt709:color_primaries=bt709:color_trc=bt709:range=tv"
)
_H264 = ["-c:v", "libx264", "-preset", "veryfast", "-crf", "16", "-movflags", "+faststart"]
# A palette for each frame: one for the whole film would need all of it in memory.
_TO_PALETTE = (
    "split[a][b];[a]palettegen=stats_mode=single:reserve_transparent=0[p];"
    "[b][p]paletteuse=new=1:dither=none"
)


def executable() -> str:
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


def command(width: int, height: int, fps: float, suffix: str, target: Path) -> list[str]:
    source = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", f"{width}x{height}"]
    source += ["-r", str(Fraction(fps).limit_denominator(1001)), "-i", "-"]
    if suffix.lower() == ".gif":
        coding = ["-vf", _TO_PALETTE, "-f", "gif"]
    else:
        coding = ["-vf", _TO_BT709, *_H264, "-f", "mp4"]
    return [executable(), "-v", "error", "-xerror", "-y", *source, *coding, f"file:{target}"]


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
        with staged(output) as draft, tempfile.TemporaryFile() as log:
            draft.touch()
            arguments = command(width, height, fps, output.suffix, draft)
            count, status = _feed(arguments, itertools.chain([first], frames), log.fileno())
            log.seek(0)
            # With the disk full it may complain, and still exit with 0.
            if (said := log.read(2000).decode(errors="replace").strip()) or status:
                cause = said.splitlines()[0] if said else f"exit status {status}"
                raise WobdemoError(f"{output}: ffmpeg failed: {cause}. {remedy}")
    except OSError as error:
        raise WobdemoError(f"{output}: cannot be written: {cause_of(error)}. {remedy}") from None
    return count


def _feed(arguments: list[str], frames: Iterable[Frame], log: int) -> tuple[int, int]:
    try:
        process = subprocess.Popen(arguments, stdin=subprocess.PIPE, stderr=log, process_group=0)
    except OSError as error:
        raise WobdemoError(
            f"{arguments[0]}: ffmpeg does not start: {cause_of(error)}."
            " Reinstall imageio-ffmpeg, or correct IMAGEIO_FFMPEG_EXE."
        ) from None
    assert process.stdin
    count = 0
    try:
        for frame in frames:
            process.stdin.write(np.ascontiguousarray(frame).data)
            count += 1
        process.stdin.close()
        return count, process.wait()
    except BrokenPipeError:
        return count, process.wait() or 1
    finally:
        process.kill()
        process.wait()
        with contextlib.suppress(OSError):
            process.stdin.close()
