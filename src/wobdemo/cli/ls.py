from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from wobdemo.cli import options
from wobdemo.cli.reporting import count, out, say

if TYPE_CHECKING:
    from wobdemo.episode import Episode
    from wobdemo.filters import Filters


@click.command("ls")
@options.paths
@options.as_json
@options.filters
def command(paths: tuple[str, ...], as_json: bool, filters: Filters) -> None:
    """List episodes.

    PATH is a recording, a file in one, a folder with recordings at any depth, or a .tgz, .tar.gz
    or .zip of them.
    """
    import json

    from wobdemo.episode import describe

    episodes = options.chosen_episodes(paths, filters)
    if as_json:
        for episode in episodes:
            out(json.dumps(describe(episode)))
    else:
        _print_table(episodes)


def _print_table(episodes: Iterable[Episode]) -> None:
    path, total = None, 0
    for episode in episodes:
        total += 1
        if episode.path != path:
            path = episode.path
            who = ", ".join(filter(None, dict.fromkeys([episode.source, episode.demonstrator])))
            out(f"{path} ({who})")
        reward = "?" if episode.reward is None else f"{episode.reward:.2f}"
        state = episode.outcome if episode.complete else "incomplete"
        out(
            f"{episode.index:5}  {episode.task}  {state:10} {reward:>5} {episode.duration:6.1f} s"
            f"  {episode.instruction or ''}".rstrip()
        )
    say(count(total, "episode"))
