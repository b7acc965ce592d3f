"""Lays episodes out in time and on a grid."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wobdemo.core.episode import Episode, split_into_steps, step_times
from wobdemo.core.screen import Frame, enlarge
from wobdemo.outputs.video.ffmpeg import write_video


@dataclass(frozen=True)
class Style:
    fps: float = 12
    speed: float = 1
    columns: int = 1
    rows: int = 1
    scale: int = 2
    plain: bool = False


def render(
    episodes: Sequence[Episode], output: Path, style: Style, on_episode: Callable[[], object] = bool
) -> int:
    """Returns the number of frames written."""
    return write_video(frames(episodes, style, on_episode), output, style.fps)


def frames(
    episodes: Sequence[Episode], style: Style, on_episode: Callable[[], object] = bool
) -> Iterator[Frame]:
    """Each page of the grid plays until its longest episode ends."""
    cells = style.columns * style.rows
    size = None
    for first in range(0, len(episodes), cells):
        clips = [_clip(episode, style, on_episode) for episode in episodes[first : first + cells]]
        showing: list[Frame | None] = [None] * len(clips)
        picture = None
        for now in itertools.zip_longest(*clips):
            changed = {
                n: new for n, new in enumerate(now) if new is not None and new is not showing[n]
            }
            for n, new in changed.items():
                showing[n], size = new, size or new.shape
            if changed and size:
                picture = _tile(showing, size, style)
            if picture is not None:
                yield picture


def _clip(episode: Episode, style: Style, on_end: Callable[[], object]) -> Iterator[Frame]:
    rate = style.fps / style.speed
    if style.plain:
        yield from _enlarged(episode.frames_at(step_times(episode, rate)), style.scale)
    else:
        from wobdemo.outputs.video.overlay import Overlay

        overlay = Overlay(episode, style.scale, style.fps)
        steps = split_into_steps(episode, rate)
        screens = episode.frames_at(step.time for step in steps)
        yield from map(overlay.draw, screens, (step.events for step in steps))
    on_end()


def _enlarged(small: Iterable[Frame], scale: int) -> Iterator[Frame]:
    last = large = None
    for frame in small:
        if frame is not last or large is None:
            last, large = frame, enlarge(frame, scale)
        yield large


def _tile(cells: Sequence[Frame | None], size: tuple[int, ...], style: Style) -> Frame:
    height, width, _ = size
    if style.columns * style.rows == 1 and cells[0] is not None and cells[0].shape == size:
        return cells[0]
    gap = 0 if style.plain else 2 * style.scale
    shape = style.rows * (height + gap) - gap, style.columns * (width + gap) - gap, 3
    picture = np.zeros(shape, np.uint8)
    for n, cell in enumerate(cells):
        if cell is not None:
            top, left = n // style.columns * (height + gap), n % style.columns * (width + gap)
            cell = cell[:height, :width]  # Whole screens may differ in size.
            picture[top : top + cell.shape[0], left : left + cell.shape[1]] = cell
    return picture
