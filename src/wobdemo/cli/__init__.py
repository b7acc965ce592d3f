"""The command line. A command's module imports its heavy parts only when it runs."""

from __future__ import annotations

import atexit
import gc
import importlib
import os
from typing import Any

import click

_COMMANDS = (
    "record",
    "render",
    "replay",
    "ls",
    "view",
    "export",
    "tasks",
    "serve",
    "extract-app",
    "doctor",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = importlib.import_module(f"wobdemo.cli.{cmd_name.replace('-', '_')}")
        command: click.Command = module.command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        from wobdemo.cli.reporting import reported

        with reported():
            return super().invoke(ctx)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="wobdemo", prog_name="wobdemo")
@click.pass_context
def main(ctx: click.Context) -> None:
    """Record, replay and render demonstrations of MiniWoB tasks."""
    if ctx.invoked_subcommand == "record":  # The user's own agent may run here.
        return
    # numpy would start a busy thread on every core, which none of our small sums needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make many objects and no garbage. Searching them, then and at the exit, is time lost.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
