"""The dataset card."""

from __future__ import annotations

import hashlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import wobdemo
from wobdemo.outputs.datasets.rows import Shape
from wobdemo.outputs.datasets.shards import Written

SIGNATURE = "Exported by wobdemo"
_SOURCES = {"human": "by people", "scripted": "by scripts", "agent": "by agents"}
_DRAWN = """
{} episodes have `drawn` set. Their format keeps no pixels, so their images are drawn from the DOM.
That is the format of the MiniWoB++ demonstrations of Liu et al. (2018), which state no licence.
"""


def write_card(
    folder: Path, shards: Sequence[Written], shape: Shape, usage: str, files: bool
) -> None:
    splits = sorted({shard.split for shard in shards})
    sources = sum((shard.sources for shard in shards), Counter())
    drawn = sum(shard.drawn for shard in shards)
    table = [
        f"| {name} | {sum(s.episodes for s in shards if s.split == name)}"
        f" | {sum(s.rows for s in shards if s.split == name)} |"
        for name in splits
    ]
    card = (
        Path(__file__)
        .with_name("card.md")
        .read_text("utf-8")
        .format(
            configs=_configs(shards, splits) if files else "",
            signature=f"{SIGNATURE} {wobdemo.__version__}",
            row="gesture" if shape.level == "gestures" else f"frame, at {shape.fps:g} a second",
            sources=", ".join(
                f"{count} {_SOURCES[name]}" for name, count in sorted(sources.items())
            ),
            table="\n".join(table),
            usage=usage,
            drawn=_DRAWN.format(drawn) if drawn else "",
        )
    )
    (folder / "README.md").write_text(card, "utf-8")


def _configs(shards: Sequence[Written], splits: Sequence[str]) -> str:
    # `datasets` keys its cache by the folder's name and these lines, not by the data. Without the
    # hash, a new export under an old name would load as the old one.
    digest = hashlib.sha256(b"".join(shard.digest for shard in shards)).hexdigest()
    files = "".join(f"  - split: {name}\n    path: data/{name}-*\n" for name in splits)
    return (
        f"configs:\n- config_name: default\n  description: sha256 {digest}\n  data_files:\n{files}"
    )


def is_export(folder: Path) -> bool:
    card = folder / "README.md"
    return card.is_file() and SIGNATURE.encode() in card.read_bytes()
