"""Options that several commands share."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from wobdemo.core.episode import Episode
    from wobdemo.storage.filters import Filters

Command = Callable[..., None]


class Number(click.FloatRange):
    """click's own range lets "nan" through."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number


def fps(help: str) -> Callable[[Command], Command]:
    kind = Number(0.01, 120)
    return click.option("-f", "--fps", type=kind, default=12, show_default=True, help=help)


def jobs(help: str) -> Callable[[Command], Command]:
    kind = click.IntRange(1, 256)
    return click.option("-j", "--jobs", type=kind, default=1, show_default=True, help=help)


def page(command: Command) -> Command:
    port = click.option("--port", type=PORT, default=0, help="The page's port.  [default: any]")
    no_open = click.option("--no-open", is_flag=True, help="Only print the page's address.")
    return no_open(port(command))


PORT = click.IntRange(0, 65535)
output_folder = click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    default="/tmp/woball",
    envvar="WOBDEMO_DIR",
    show_default=True,
    show_envvar=True,
    help="The folder to record into.",
)
password = click.option(
    "--password",
    default="openai",
    envvar="WOBDEMO_PASSWORD",
    show_default=True,
    show_envvar=True,
    help="For VNC, which uses the first 8 characters.",
)
area = click.option(
    "--area",
    type=click.Choice(["task", "screen"]),
    default="task",
    help="The task, or Universe's whole screen.",
)
paths = click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path())
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")

_FILTERS = [
    click.option("--task", multiple=True, metavar="NAME", help="Only this task, by any name."),
    click.option(
        "--outcome",
        multiple=True,
        type=click.Choice(["success", "partial", "failure", "unknown"], case_sensitive=False),
        help="Only this outcome.",
    ),
    click.option(
        "--source",
        multiple=True,
        type=click.Choice(["human", "scripted", "agent"], case_sensitive=False),
        help="Only this source.",
    ),
    click.option("--demonstrator", multiple=True, metavar="NAME", help="Only this demonstrator."),
    click.option("--episodes", metavar="3,5-9", help="Only these indices in each recording."),
    click.option(
        "--min-reward",
        type=Number(),
        help="Only rewards of at least this: the raw reward, where it is known.",
    ),
]


def filters(command: Command) -> Command:
    """Adds the filter options, and passes them on as one `filters` argument."""

    @functools.wraps(command)
    def with_filters(**given: Any) -> None:
        from wobdemo.storage.filters import Filters, parse_indices

        indices = given.pop("episodes")
        chosen = Filters(
            tasks=given.pop("task"),
            outcomes=given.pop("outcome"),
            sources=given.pop("source"),
            demonstrators=given.pop("demonstrator"),
            indices=() if indices is None else parse_indices(indices),
            min_reward=given.pop("min_reward"),
        )
        command(filters=chosen, **given)

    decorated: Command = with_filters
    for option in reversed(_FILTERS):
        decorated = option(decorated)
    return decorated


def chosen_episodes(paths: Sequence[str], filters: Filters, **how: Any) -> Iterator[Episode]:
    from wobdemo.storage.loading import iterate

    return filters.apply(iterate(paths, **how))
