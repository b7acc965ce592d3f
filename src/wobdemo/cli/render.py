from __future__ import annotations

import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from wobdemo.cli import options
from wobdemo.cli.printing import out, say
from wobdemo.core.errors import UsageError, WobdemoError
from wobdemo.core.progress import progress_bar
from wobdemo.core.wording import count

if TYPE_CHECKING:
    from wobdemo.core.episode import Episode
    from wobdemo.outputs.video.render import Style
    from wobdemo.storage.filters import Filters

_MAX_CELLS = 100


def _grid(_: click.Context, __: click.Parameter, text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([1-9]\d?)[xX]([1-9]\d?)", text)
    if not match or int(match[1]) * int(match[2]) > _MAX_CELLS:
        raise click.BadParameter(f"write it like 3x2, with at most {_MAX_CELLS} cells.")
    return int(match[1]), int(match[2])


@click.command("render")
@click.argument("paths", metavar="DIR...", nargs=-1, type=click.Path())
@click.option(
    "-d", "--logfile-dir", multiple=True, metavar="DIR", help="DIR, as wob_video.py took it."
)
@options.fps("Frames a second.")
@click.option(
    "-s", "--speed", type=options.Number(0.01, 1000), default=1.0, help="2 plays twice as fast."
)
@click.option(
    "-g",
    "--grid",
    default="1x1",
    metavar="COLSxROWS",
    callback=_grid,
    help="Episodes side by side.",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    default="out.mp4",
    show_default=True,
    help="An .mp4 or a .gif.",
)
@click.option(
    "--scale",
    type=click.IntRange(1, 8),
    help="Enlargement.  [default: 2; 1 with --plain or --area screen]",
)
@options.area
@click.option("--plain", is_flag=True, help="The bare pixels, with no pointer or caption.")
@click.option("--split", is_flag=True, help="One file an episode: out-0000.mp4 and so on.")
@options.filters
def command(
    paths: tuple[str, ...],
    logfile_dir: tuple[str, ...],
    output: Path,
    split: bool,
    filters: Filters,
    **look: Any,
) -> None:
    """Write episodes to a video."""
    from wobdemo.outputs.video.ffmpeg import check_name
    from wobdemo.outputs.video.render import Style

    if not paths + logfile_dir:
        raise click.UsageError("Name the recordings to render, as in: wobdemo render /tmp/woball")
    if split and look["grid"] != (1, 1):
        raise UsageError("--split gives one episode a file, so it cannot go with --grid.")
    check_name(output)
    scale = look["scale"] or (1 if look["plain"] or look["area"] == "screen" else 2)
    columns, rows = look["grid"]
    style = Style(look["fps"], look["speed"], columns, rows, scale, look["plain"])
    episodes = list(options.chosen_episodes(logfile_dir + paths, filters, area=look["area"]))
    if not episodes:
        raise WobdemoError("No episode is left to render. `wobdemo ls` shows what is there.")
    write(episodes, output, style, split)


def write(episodes: list[Episode], output: Path, style: Style, split: bool = False) -> None:
    from wobdemo.outputs.video.render import render

    films = {output: episodes}
    if split:
        # Within one recording the numbers are those of `ls`. Across several they would collide.
        one_recording = len({episode.path for episode in episodes}) == 1
        films = {
            output.with_stem(f"{output.stem}-{episode.index if one_recording else n:04}"): [episode]
            for n, episode in enumerate(episodes)
        }
    with progress_bar(len(episodes), "episode") as advance:
        frames = sum(render(film, name, style, advance) for name, film in films.items())
    say(f"Rendered {count(len(episodes), 'episode')}: {frames / style.fps:.1f} s of video.")
    for name in films:
        out(str(name))
