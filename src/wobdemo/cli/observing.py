"""The options that say what a model is shown."""

from __future__ import annotations

import click

from wobdemo.cli.options import Integer
from wobdemo.core.arguments import MAX_SCALE

observe = click.option(
    "--observe",
    multiple=True,
    metavar="VIEW,...",
    callback=lambda _context, _option, given: given or None,
    help="What a model is shown: any of screenshot, marks (numbered boxes on the screenshot), html"
    " and axtree (the accessibility tree).",
)
scale = click.option(
    "--scale",
    type=Integer(1, MAX_SCALE),
    help=f"Draw pictures this many times as large, and as sharp: 1 to {MAX_SCALE}.  [default: 1]",
)
