from __future__ import annotations

import contextlib
import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from wobdemo.cli import options
from wobdemo.cli.printing import offer_page, out, say
from wobdemo.core.errors import UsageError, WobdemoError

if TYPE_CHECKING:
    from wobdemo.sessions.replay.verdict import Verdict
    from wobdemo.storage.filters import Filters


@click.command("replay")
@options.paths
@options.as_json
@options.jobs("The number of browsers.")
@click.option(
    "--mismatches",
    type=click.Path(path_type=Path, file_okay=False),
    default="mismatches",
    show_default=True,
    help="The folder for a mismatch's two frames.",
)
@click.option(
    "--page",
    "pages",
    multiple=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Your own page, if it has moved since the recording.",
)
@click.option("--watch", is_flag=True, help="Show the replays on a page.")
@click.option(
    "--speed",
    type=options.Number(0.01, 100),
    default=1.0,
    help="With --watch: 2 is twice real time.",
)
@options.page
@options.filters
def command(
    paths: tuple[str, ...],
    as_json: bool,
    jobs: int,
    mismatches: Path,
    pages: tuple[Path, ...],
    watch: bool,
    speed: float,
    no_open: bool,
    port: int,
    filters: Filters,
) -> None:
    """Run episodes again, and check their rewards.

    It exits with 1 if any does not match.
    """
    import json

    from wobdemo.sessions.replay.pool import replay_all

    if watch and jobs > 1:
        raise UsageError("--watch shows one episode at a time, so it cannot go with --jobs.")
    episodes = options.chosen_episodes(paths, filters)
    totals = Counter(dict.fromkeys(["match", "mismatch", "not replayable"], 0))
    with contextlib.ExitStack() as stack:
        if watch:
            from wobdemo.servers.recorder_page.server import RecorderPage
            from wobdemo.servers.replay_watcher import Watcher
            from wobdemo.sessions.live.display import LiveDisplay

            stage = LiveDisplay()
            verdicts = Watcher(stage, speed).replay_all(list(episodes), pages)
            page = stack.enter_context(contextlib.closing(RecorderPage(stage, port)))
            say("The replay begins when this page is open.")
            offer_page(page.url, no_open, say if as_json else out)
        else:
            verdicts = replay_all(episodes, jobs, pages)
        for verdict in stack.enter_context(contextlib.closing(verdicts)):
            totals[verdict.status] += 1
            row = _describe(verdict, mismatches)
            out(json.dumps(row) if as_json else _line(row))
    if not totals.total() and not watch:
        raise WobdemoError("No episode is left to replay. `wobdemo ls` shows what is there.")
    summary = ", ".join(f"{number} {status}" for status, number in totals.items())
    out(json.dumps({"totals": totals}) if as_json else summary)
    if totals["mismatch"]:
        sys.exit(1)


def _describe(verdict: Verdict, mismatches: Path) -> dict[str, Any]:
    from wobdemo.sessions.replay.pictures import save_side_by_side

    episode, parting = verdict.episode, verdict.parting
    return {
        **{
            name: getattr(episode, name) for name in ("path", "index", "task", "seed", "raw_reward")
        },
        "status": verdict.status,
        "reason": verdict.reason,
        "replayed_raw_reward": verdict.raw_reward,
        "same_final_dom": verdict.same_final_dom,
        "needed_real_time": verdict.needed_real_time,
        "parted_at": parting and parting.time_ms / 1000,
        "difference": parting and parting.how,
        "picture": parting and str(save_side_by_side(episode, parting, mismatches)),
    }


def _line(row: dict[str, Any]) -> str:
    line = f"{row['path']} #{row['index']}: {row['status']}"
    if row["status"] == "match":
        line += f", raw reward {row['raw_reward']:.6g}"
        line += ", at real-time pace" if row["needed_real_time"] else ""
        return line + ("" if row["same_final_dom"] else ", though the final DOM differs")
    line += f": {row['reason']}."
    if row["picture"]:
        line += f" It has parted by {row['parted_at']} s: {row['difference']}. See {row['picture']}"
    return line
