"""Turns shards into Minari datasets, one a split."""

from __future__ import annotations

import itertools
import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, get_args

import minari
import numpy as np
import pyarrow.parquet as pq
from gymnasium import spaces
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_storage import MinariStorage

from wobdemo.core import png
from wobdemo.core.errors import WobdemoError
from wobdemo.core.gestures.gesture import Kind
from wobdemo.outputs.datasets.rows import Level, Row
from wobdemo.outputs.datasets.shards import Written

KINDS = get_args(Kind)
_METADATA = (
    "task",
    "instruction",
    "seed",
    "reward",
    "raw_reward",
    "outcome",
    "demonstrator",
    "source",
    "drawn",
    "recording",
    "index",
)
_TEXT_LIMIT = 1 << 20


def is_dataset_id(name: str) -> bool:
    return re.fullmatch(r"[\w-]+-v\d+", name, re.ASCII) is not None


def assemble(shards: Sequence[Written], folder: Path, own_id: str | None, level: Level) -> None:
    """With `own_id` the folder is itself the one dataset. Else it holds train-v0 and the like."""
    for split in sorted({shard.split for shard in shards}):
        name = own_id or f"{split}-v0"
        files = [shard.file for shard in shards if shard.split == split]
        _write(files, folder if own_id else folder / name, name, level)


def usage(root: str, dataset_id: str) -> str:
    where = f"os.environ['MINARI_DATASETS_PATH'] = {root!r}"
    return f"{where}\ndataset = minari.load_dataset({dataset_id!r})"


def _episodes(files: Sequence[Path]) -> Iterator[list[Row]]:
    for path in files:
        with path.open("rb") as file:
            batches = pq.ParquetFile(file).iter_batches(256, use_threads=False)
            rows = (row for batch in batches for row in batch.to_pylist())
            yield from (list(group) for _, group in itertools.groupby(rows, lambda r: r["episode"]))


def _write(files: Sequence[Path], folder: Path, dataset_id: str, level: Level) -> None:
    # Minari stores its spaces' alphabets, so a first pass finds them.
    alphabet = {chr(code) for code in range(32, 127)}
    for rows in _episodes(files):
        alphabet.update(rows[0]["instruction"] or "")
        if level == "gestures":
            alphabet.update(*(row["action"]["text"] or "" for row in rows[:-1]))
    text = spaces.Text(_TEXT_LIMIT, min_length=0, charset="".join(sorted(alphabet)))
    shape = png.decode(next(_episodes(files))[0]["image"]["bytes"]).shape
    observation_space = spaces.Dict(frame=spaces.Box(0, 255, shape, np.uint8), instruction=text)

    folder.mkdir(exist_ok=True)
    storage = MinariStorage.new(
        folder / "data",
        observation_space,
        _action_space(level, text),
        data_format="arrow",
        jpeg_encoding=False,
    )
    # It would measure the whole folder again after every episode.
    storage.get_size = lambda: 0.0
    for number, rows in enumerate(_episodes(files)):
        storage.update_episodes([_buffer(number, rows, level, shape)])
        storage.update_episode_metadata([{name: rows[0][name] for name in _METADATA}], [number])
    size = MinariStorage.get_size(storage)
    storage.update_metadata(
        {"dataset_id": dataset_id, "minari_version": minari.__version__, "dataset_size": size}
    )


def _action_space(level: Level, text: spaces.Text) -> spaces.Dict:
    def numbers(count: int) -> spaces.Box:
        return spaces.Box(-1, 1 << 15, (count,), np.int32)

    if level == "frames":
        return spaces.Dict(pointer=numbers(3), json=text)
    return spaces.Dict(kind=spaces.Discrete(len(KINDS)), point=numbers(2), text=text, json=text)


def _buffer(number: int, rows: list[Row], level: Level, shape: tuple[int, ...]) -> EpisodeBuffer:
    first, steps = rows[0], len(rows) - 1
    frames = [png.decode(row["image"]["bytes"]) for row in rows]
    if frames[0].shape != shape:
        raise WobdemoError(f"{first['recording']}: its screen has another size. Export it apart.")
    is_last = np.arange(steps) == steps - 1
    return EpisodeBuffer(
        id=number,
        seed=first["seed"],
        observations={
            "frame": np.stack(frames),
            "instruction": [first["instruction"] or ""] * len(rows),
        },
        actions=_actions([row["action"] for row in rows[:-1]], level),
        # A reward that was lost is unknown, and not zero.
        rewards=np.where(
            is_last, np.nan if first["reward"] is None else first["reward"], 0
        ).tolist(),
        terminations=(is_last & first["complete"]).tolist(),
        truncations=(is_last & (not first["complete"])).tolist(),
        infos={
            "time": [row["time"] for row in rows],
            "target": [json.dumps(row["target"]) for row in rows],
        },
    )


def _actions(actions: list[Any], level: Level) -> dict[str, Any]:
    whole = [json.dumps(action) for action in actions]
    if level == "gestures":
        return {
            "json": whole,
            "kind": np.array([KINDS.index(action["kind"]) for action in actions]),
            "point": np.array(
                [[-1, -1] if a["x"] is None else [a["x"], a["y"]] for a in actions], np.int32
            ),
            "text": [action["text"] or "" for action in actions],
        }
    states, place, held = [], (-1, -1), 0
    for events in actions:
        pressed = held
        for event in (event for event in events if event["type"] == "pointer"):
            place, held = (event["x"], event["y"]), event["buttonmask"]
            pressed |= held
        states.append([*place, pressed])
    return {"json": whole, "pointer": np.array(states, np.int32)}
