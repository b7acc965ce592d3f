"""Writes a dataset beside its final name, and gives it that name only when it is whole."""

from __future__ import annotations

import functools
import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from wobdemo.core import extras
from wobdemo.core.episode import Episode
from wobdemo.core.errors import WobdemoError, cause_of, warn
from wobdemo.core.files import remove, staged
from wobdemo.core.workers import workers
from wobdemo.outputs.datasets import card
from wobdemo.outputs.datasets import parquet as to_parquet
from wobdemo.outputs.datasets.rows import Shape
from wobdemo.outputs.datasets.shards import Written, cut, write_shard

_EXPORTED = re.compile(
    r"README\.md|data/(train|validation)-\d+-of-\d+\.parquet"
    r"|((train|validation)-v0/)?data/((\d+/)?metadata\.json|\d+/part-\d+\.arrow)"
)


@dataclass(frozen=True)
class Order:
    output: Path
    format: Literal["parquet", "minari"] = "parquet"
    shape: Shape = field(default_factory=Shape)
    validation_share: float = 0
    force: bool = False
    jobs: int = 1
    scheduler: str | None = None


@dataclass
class Report:
    left_out: Counter[str] = field(default_factory=Counter)
    shards: list[Written] = field(default_factory=list)
    usage: str = ""

    def keep(
        self, episodes: Iterable[Episode], fault: Callable[[Episode], str | None]
    ) -> Iterator[Episode]:
        for episode in episodes:
            if reason := fault(episode):
                self.left_out[reason] += 1
            else:
                yield episode

    @property
    def why_left_out(self) -> str:
        return ", ".join(f"{number} {reason}" for reason, number in self.left_out.most_common())


def export(
    episodes: Iterable[Episode], order: Order, report: Report, progress: Callable[[int], object]
) -> None:
    extras.require(order.format)
    output = order.output
    _check_free(output, order.force)
    shape = replace(order.shape, closing_row=order.format == "minari")
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with staged(output) as draft:
            (work := draft / "shards").mkdir(parents=True)
            with workers(order.jobs, order.scheduler) as run:
                write = functools.partial(write_shard, shape=shape, folder=work)
                for written in run(write, cut(episodes, order.validation_share)):
                    _note(written, report)
                    progress(written.episodes + written.left_out.total())
            if not report.shards:
                raise WobdemoError(
                    f"{output}: not written, since no episode is left"
                    f" ({report.why_left_out or 'none was found'}). See --outcome and --incomplete."
                )
            _assemble(draft, order, report)
            remove(work)
            _check_free(output, order.force)  # Another export may have finished meanwhile.
    except OSError as error:
        raise WobdemoError(
            f"{output}: cannot be written: {cause_of(error)}. Check the folder and its free space."
        ) from None


def _note(written: Written, report: Report) -> None:
    report.left_out += written.left_out
    report.shards += [written] if written.episodes else []
    for message in written.warnings:
        warn(message)


def _assemble(draft: Path, order: Order, report: Report) -> None:
    output = order.output
    if order.format == "parquet":
        to_parquet.assemble(report.shards, draft)
        report.usage, portable = to_parquet.usage(str(output)), to_parquet.usage(".")
    else:
        from wobdemo.outputs.datasets import minari as to_minari

        itself = to_minari.is_dataset_id(output.name) and not order.validation_share
        to_minari.assemble(report.shards, draft, output.name if itself else None, order.shape.level)
        name = output.name if itself else f"{min(shard.split for shard in report.shards)}-v0"
        report.usage = to_minari.usage(str(output.parent if itself else output), name)
        portable = to_minari.usage(".." if itself else ".", name)
    card.write_card(draft, report.shards, order.shape, portable, files=order.format == "parquet")


def _check_free(output: Path, force: bool) -> None:
    if not os.path.exists(output) or (output.is_dir() and not any(output.iterdir())):
        return
    if not card.is_export(output):
        raise WobdemoError(
            f"{output}: it exists and is no earlier export, so even --force leaves it alone."
            " Choose another name."
        )
    if added := _added_to(output):
        raise WobdemoError(
            f"{output}: it holds {added}, which no export wrote, so even --force leaves it alone."
            " Move that away, or choose another name."
        )
    if not force:
        raise WobdemoError(f"{output}: it exists. Choose another name, or replace it with --force.")


def _added_to(output: Path) -> str | None:
    """A file that replacing the export would destroy, such as a recording or a Git history."""
    for folder, _, names in os.walk(output):
        for name in names:
            path = Path(folder, name).relative_to(output).as_posix()
            if not _EXPORTED.fullmatch(path) and not name.startswith(("._", ".DS_Store")):
                return path
    return None
