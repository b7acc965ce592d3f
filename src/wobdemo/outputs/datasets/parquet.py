"""Lays shards out as a Hugging Face dataset."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from pathlib import Path

from wobdemo.outputs.datasets.shards import Written


def assemble(shards: Sequence[Written], folder: Path) -> None:
    (folder / "data").mkdir()
    by_split = sorted(shards, key=lambda shard: shard.split)
    for split, group in itertools.groupby(by_split, lambda shard: shard.split):
        files = [shard.file for shard in group]
        for number, file in enumerate(files):
            file.rename(folder / "data" / f"{split}-{number:05}-of-{len(files):05}.parquet")


def usage(path: str) -> str:
    return f"dataset = datasets.load_dataset({path!r})"
