from __future__ import annotations

from pathlib import Path

import click

from wobdemo.cli.printing import out, say
from wobdemo.core.errors import UsageError, WobdemoError


@click.command("extract-app")
@click.argument("dest", type=click.Path(path_type=Path), default="app")
@click.option("--image", metavar="NAME", help="The image.  [default: the original world-of-bits]")
@click.option("--no-patch", is_flag=True, help="Copy only.")
@click.option(
    "--patch-only", is_flag=True, help="Patch a DEST that you already have. Needs no Docker."
)
@click.option("--force", is_flag=True, help="Overwrite files in DEST that differ.")
def command(dest: Path, image: str | None, no_patch: bool, patch_only: bool, force: bool) -> None:
    """Copy /app out of the world-of-bits image, and patch it.

    The container is never run. DEST is ./app by default.
    """
    from wobdemo.cli.docker_steps import provide_image
    from wobdemo.runtimes.docker.engine import ORIGINAL_IMAGE, connected
    from wobdemo.runtimes.docker.extraction import extract_app
    from wobdemo.runtimes.docker.patches import patch_tree

    if patch_only and no_patch:
        raise UsageError("--patch-only with --no-patch leaves nothing to do. Give one of them.")
    if (patch_only or dest.exists()) and not dest.is_dir():
        raise WobdemoError(f"{dest}: this is no folder. Name the folder for /app's content.")
    if patch_only:
        reports = patch_tree(dest)
    else:
        with connected() as client:
            provide_image(client, image or ORIGINAL_IMAGE)
            done = extract_app(client, image or ORIGINAL_IMAGE, dest, not no_patch, force)
        for name in done.left_out:
            say(f"Left out, since it is no plain file or leads outside {dest}: {name}")
        out(f"Copied /app to {dest}." if done.changed else f"{dest} already holds /app.")
        reports = done.reports
    for report in reports:
        cause = f" ({report.cause})" if report.cause else ""
        out(f"{report.file}: {report.patch}: {report.status}{cause}")
    if unfit := sorted({str(dest / one.file) for one in reports if one.status == "not found"}):
        raise WobdemoError(
            f"{' and '.join(unfit)}: left unchanged, since a patch does not fit. Patch by hand, or"
            " use `wobdemo render`, which needs no /app."
        )
