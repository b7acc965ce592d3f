"""Cuts the episodes into shards, and writes one. The cut depends on nothing but the episodes."""

from __future__ import annotations

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from wobdemo.core.episode import Episode
from wobdemo.core.errors import WobdemoError, collecting_warnings
from wobdemo.core.files import staged
from wobdemo.outputs.datasets.rows import Row, Shape, rows_of

# Shards start small, so that a small corpus can use every core, and grow for a large one.
_FIRST_SIZE, _DOUBLE_EVERY, _MAX_SIZE = 64, 16, 4096
_ROWS_A_GROUP = 500


@dataclass
class Shard:
    split: str
    number: int
    episodes: list[tuple[int, Episode]] = field(default_factory=list)


@dataclass
class Written:
    split: str
    file: Path
    digest: bytes = b""
    episodes: int = 0
    rows: int = 0
    drawn: int = 0
    sources: Counter[str] = field(default_factory=Counter)
    left_out: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)


def split_of(episode: Episode, validation_share: float) -> str:
    """By task and seed, so no problem is on both sides. Paths and order play no part."""
    problem = episode.seed
    key = [
        episode.task,
        problem if problem is not None else [episode.instruction, episode.duration, episode.reward],
    ]
    digest = hashlib.sha256(json.dumps(key).encode()).digest()
    return "validation" if int.from_bytes(digest[:8]) / 2**64 < validation_share else "train"


def cut(episodes: Iterable[Episode], validation_share: float) -> Iterator[Shard]:
    filling: dict[str, Shard] = {}
    for number, episode in enumerate(episodes):
        split = split_of(episode, validation_share)
        shard = filling.setdefault(split, Shard(split, 0))
        shard.episodes.append((number, episode))
        if len(shard.episodes) >= min(_MAX_SIZE, _FIRST_SIZE << shard.number // _DOUBLE_EVERY):
            yield shard
            filling[split] = Shard(split, shard.number + 1)
    yield from (shard for shard in filling.values() if shard.episodes)


def write_shard(shard: Shard, shape: Shape, folder: Path) -> Written:
    """Safe to run again, or twice at once, as a cluster does when a worker dies."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    from wobdemo.outputs.datasets.schema import schema_for

    if not folder.is_dir():
        raise WobdemoError(f"{folder.parent}: a worker cannot see it. Export to shared storage.")
    written = Written(shard.split, folder / f"{shard.split}-{shard.number}.parquet")
    schema, waiting = schema_for(shape.level), []
    with (
        staged(written.file) as draft,
        open(draft, "wb") as file,
        pq.ParquetWriter(file, schema) as writer,
    ):
        for count, (number, episode) in enumerate(shard.episodes, 1):
            waiting += _sound_rows(episode, number, shape, written)
            while len(waiting) >= (_ROWS_A_GROUP if count < len(shard.episodes) else 1):
                writer.write_table(pa.Table.from_pylist(waiting[:_ROWS_A_GROUP], schema))
                del waiting[:_ROWS_A_GROUP]
    with written.file.open("rb") as whole:
        written.digest = hashlib.file_digest(whole, "sha256").digest()
    return written


def _sound_rows(episode: Episode, number: int, shape: Shape, written: Written) -> list[Row]:
    """All of the episode's rows, or none: half an episode would carry a reward it did not earn."""
    with collecting_warnings() as heard:
        rows = rows_of(episode, number, shape)
    written.warnings += [message for message in heard if message not in written.warnings]
    if heard or not rows:
        written.left_out["damaged" if heard else "with no gesture"] += 1
        return []
    written.episodes += 1
    written.rows += len(rows) - shape.closing_row
    written.drawn += episode.drawn
    written.sources[episode.source] += 1
    return rows
