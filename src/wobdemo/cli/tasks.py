import click

from wobdemo.cli import options
from wobdemo.cli.printing import out


@click.command("tasks")
@options.as_json
def command(as_json: bool) -> None:
    """List the tasks, and mark those with a scripted solver."""
    import json

    from wobdemo.core import tasks
    from wobdemo.sessions.solvers import solvers

    for task in tasks.built_in().values():
        solved = task.name in solvers()
        if as_json:
            out(json.dumps({"task": task.name, "env_id": task.env_id, "scripted": solved}))
        else:
            out(f"{task.name:29} {task.env_id:38} {'scripted' if solved else ''}".rstrip())
