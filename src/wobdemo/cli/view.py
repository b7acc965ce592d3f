from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING

import click

from wobdemo.cli import options
from wobdemo.cli.printing import offer_page, say
from wobdemo.core.errors import WobdemoError
from wobdemo.core.wording import count

if TYPE_CHECKING:
    from wobdemo.storage.filters import Filters


@click.command("view")
@options.paths
@options.page
@options.filters
def command(paths: tuple[str, ...], no_open: bool, port: int, filters: Filters) -> None:
    """Review and discard episodes on a page.

    Discarded ones are listed too, so that they can be restored.
    """
    import itertools
    import time

    from wobdemo.servers.viewer.server import Viewer

    episodes = options.chosen_episodes(paths, filters, with_discarded=True)
    if (first := next(episodes, None)) is None:
        raise WobdemoError("No episode is left to view. `wobdemo ls` shows what is there.")
    with contextlib.closing(Viewer(port)) as viewer, contextlib.suppress(KeyboardInterrupt):
        say("Review on this page. Marks are saved at once. Stop with Ctrl+C.")
        offer_page(viewer.url, no_open)
        viewer.add(itertools.chain([first], episodes))
        while True:
            time.sleep(3600)
    say(f"Discarded {count(sum(viewer.marked.values()), 'episode')}.")
