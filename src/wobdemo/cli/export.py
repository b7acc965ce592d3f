from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from wobdemo.cli import options
from wobdemo.cli.printing import out, say
from wobdemo.core.errors import UsageError
from wobdemo.core.progress import progress_bar
from wobdemo.core.wording import count

if TYPE_CHECKING:
    from wobdemo.core.episode import Episode
    from wobdemo.outputs.datasets.dataset import Report
    from wobdemo.storage.filters import Filters

_OUTCOME_REASONS = {
    "partial": "with partial credit",
    "failure": "failed",
    "unknown": "of unknown outcome",
}


@click.command("export")
@options.paths
@click.option(
    "-o",
    "--output",
    required=True,
    metavar="OUT",
    type=click.Path(path_type=Path),
    help="The dataset's folder.",
)
@click.option(
    "--format", type=click.Choice(["parquet", "minari"]), default="parquet", show_default=True
)
@click.option(
    "--level",
    type=click.Choice(["gestures", "frames"]),
    default="gestures",
    show_default=True,
    help="What a row is.",
)
@options.fps("Rows a second, with --level frames.")
@options.area
@click.option(
    "--val",
    type=options.Number(0, 1, max_open=True),
    default=0.0,
    help="The share of episodes for a validation split.",
)
@click.option("--incomplete", is_flag=True, help="Take incomplete episodes too.")
@click.option("--force", is_flag=True, help="Replace an earlier export.")
@options.jobs("The number of local processes.")
@click.option(
    "--scheduler", metavar="ADDRESS", help="Run on this Dask cluster, with shared storage."
)
@options.filters
def command(
    paths: tuple[str, ...], output: Path, incomplete: bool, filters: Filters, **how: Any
) -> None:
    """Write a dataset.

    It takes complete successes, unless --outcome or --min-reward says which others.
    """
    from wobdemo.outputs.datasets.dataset import Order, Report, export
    from wobdemo.outputs.datasets.rows import Shape
    from wobdemo.storage.loading import iterate

    if how["scheduler"] and how["jobs"] > 1:
        raise UsageError("--jobs is for local cores, and --scheduler for a cluster. Give one.")
    successes_only = not filters.outcomes and filters.min_reward is None

    def fault(episode: Episode) -> str | None:
        if episode.discarded:
            return "discarded"
        if not filters.accept(episode):
            return "by the filters"
        if not (episode.complete or incomplete):
            return "incomplete"
        return _OUTCOME_REASONS.get(episode.outcome) if successes_only else None

    report, shape = Report(), Shape(how["level"], how["fps"])
    order = Order(
        output.expanduser().absolute(),
        how["format"],
        shape,
        how["val"],
        how["force"],
        how["jobs"],
        how["scheduler"],
    )
    episodes = filters.checking_tasks(iterate(paths, how["area"], with_discarded=True))
    with progress_bar(None, "episode") as advance:
        export(report.keep(episodes, fault), order, report, advance)
    _tell(report, order.output, how["val"])


def _tell(report: Report, output: Path, validation_share: float) -> None:
    for split in ("train", "validation") if validation_share else ("train",):
        shards = [shard for shard in report.shards if shard.split == split]
        episodes, rows = sum(s.episodes for s in shards), sum(s.rows for s in shards)
        out(f"{split}: {count(episodes, 'episode')}, {count(rows, 'row')}")
    if report.left_out:
        out(f"Left out {count(report.left_out.total(), 'episode')}: {report.why_left_out}.")
    if drawn := sum(shard.drawn for shard in report.shards):
        say(f"Note: the frames of {count(drawn, 'episode')} are drawn from the DOM, and marked so.")
    say(f"Wrote {output}. To open it:\n{report.usage}")
