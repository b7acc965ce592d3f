from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from wobdemo.cli import options


@click.command("record")
@click.argument("envs", metavar="ENV...", nargs=-1, required=True)
@options.fps("At most this many frames are stored a second, plus one before each press or key.")
@options.output_folder
@click.option("-n", "--episodes", type=click.IntRange(1), help="Stop after this many episodes.")
@click.option(
    "--duration",
    type=options.Number(0, min_open=True),
    metavar="SECONDS",
    help="Start no episode after this long.",
)
@click.option(
    "--quota",
    type=click.IntRange(1),
    metavar="N",
    help="Go on until the folder holds N successes of each task.",
)
@click.option(
    "--seed",
    type=click.IntRange(0, 1 << 52),
    help="Each task's first seed; the next ones count up.  [default: random]",
)
@click.option(
    "--time-limit",
    type=options.Number(0.1, 86400),
    metavar="SECONDS",
    help="Time for an episode.  [default: the task's own]",
)
@click.option(
    "--data-mode",
    type=click.Choice(["train", "test"]),
    default="train",
    show_default=True,
    help="The distribution, for tasks that have two.",
)
@click.option("--demonstrator", metavar="NAME", help="The name to store with each episode.")
@click.option(
    "--agent",
    metavar="scripted|MODULE:FUNCTION",
    help="Record the built-in solvers, or your own policy, in place of a person.",
)
@click.option("--real-time", is_flag=True, help="Hold an agent to real time.")
@click.option(
    "--encoding",
    type=click.Choice(["zlib", "raw"], case_sensitive=False),
    default="zlib",
    show_default=True,
    help="Raw is for old third-party readers.",
)
@click.option(
    "--video",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="At the end, render what was recorded to this .mp4 or .gif.",
)
@options.page
@click.option("--vnc", is_flag=True, help="Let VNC viewers do the tasks too.")
@click.option("--vnc-port", type=options.PORT, help="[default: 21037]")
@click.option("--vnc-host", metavar="ADDRESS", help="[default: 127.0.0.1]")
@options.password
@click.option(
    "--docker", is_flag=True, help="Run the tasks in the original world-of-bits image, with --vnc."
)
@click.option("--image", metavar="NAME", help="Like --docker, with this image.")
@click.option(
    "--privileged/--no-privileged",
    default=None,
    help="[default: only the original image and its rebuild]",
)
@click.option(
    "--remote", metavar="vnc://HOST:5900+15900", help="Use a runtime that is already running."
)
@click.option(
    "--remote-password", metavar="TEXT", help="That runtime's password.  [default: openai]"
)
def command(**given: Any) -> None:
    """Record demonstrations.

    ENV is a task (wob.mini.ClickButton-v0, ClickButton, click-button or miniwob/click-button-v1)
    or the path of your own MiniWoB-style .html page. Several take turns.
    """
    from wobdemo.cli.record_run import Request, run

    run(Request(**given))
