"""Gives each take its place in the output folder, and closes it whole or as incomplete."""

from __future__ import annotations

import contextlib
import itertools
import os
import secrets
import shutil
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from wobdemo.core.episode_info import EpisodeStart, Outcome, Source, outcome_of
from wobdemo.core.errors import RuntimeLost, WobdemoError, cause_of
from wobdemo.core.tasks import Task
from wobdemo.protocols.rfb.wire import Encoding
from wobdemo.runtimes import Runtime
from wobdemo.sessions.episode_run import EpisodeRun
from wobdemo.storage import marks
from wobdemo.storage.fbs.manifest import Manifest
from wobdemo.storage.fbs.writer import RecordingWriter

MIN_FREE_BYTES = 5 << 20


@dataclass
class SavedEpisode:
    """An episode that is on the disk."""

    folder: Path
    index: int
    task: str
    seed: int | None
    complete: bool
    reward: float | None = None
    outcome: Outcome = "unknown"
    discarded: bool = False

    def mark(self, discarded: bool) -> None:
        try:
            marks.mark_beside(self.folder, self.index, discarded)
        except OSError as error:
            raise WobdemoError(
                f"{self.folder}: the mark cannot be saved: {cause_of(error)}."
                " Mend that, and set it in `wobdemo view`."
            ) from None
        self.discarded = discarded


class Recorder:
    def __init__(
        self,
        output: Path,
        source: Source,
        demonstrator: str | None,
        fps: float = 12,
        encoding: Encoding = Encoding.ZLIB,
    ) -> None:
        self.output = output
        self.folders: list[Path] = []
        self._source, self._demonstrator = source, demonstrator
        self._fps, self._encoding = fps, encoding
        self._id = secrets.token_hex(4)
        self._numbers = itertools.count()
        self._writers: dict[str, RecordingWriter] = {}

    def start(self, runtime: Runtime, task: Task, opening: EpisodeStart) -> EpisodeRun:
        if task.name not in self._writers:
            name = f"{int(time.time())}-{self._id}-{next(self._numbers)}"
            manifest = Manifest(task.name, self._source, self._demonstrator)
            folder = self.output / task.env_id / name
            self._writers[task.name] = RecordingWriter(folder, manifest, self._encoding, self._fps)
        return EpisodeRun(runtime, task, opening, self._writers[task.name], self._fps)

    def finish(self, take: EpisodeRun, counts: bool = True) -> SavedEpisode | None:
        """Without an end, or unless it `counts`, the episode stays incomplete."""
        writer = self._writers.get(take.task.name)
        if not take.started or writer is None:
            return None
        if writer.index == 0:
            self.folders.append(writer.folder)
        result = SavedEpisode(writer.folder, writer.index, take.task.name, take.start.seed, False)
        if not (take.result and counts):
            writer.reach(take.time_ms)
            self._writers.pop(take.task.name).close()
            return result
        ending = take.result._replace(time_ms=max(take.time_ms, take.result.time_ms))
        with contextlib.suppress(RuntimeLost):  # The reward is in hand, and worth more than this.
            writer.dom(ending.time_ms, take.dom())
        writer.end(ending, take.worst_lag_ms)
        outcome = outcome_of(take.task.name, ending.reward, ending.raw_reward)
        return replace(result, complete=True, reward=ending.reward, outcome=outcome)

    @contextlib.contextmanager
    def writing(self) -> Iterator[None]:
        """Explains a failed write, after which nothing more is added to the open recordings."""
        try:
            yield
        except OSError as error:
            self.close(failed=True)
            raise WobdemoError(
                f"{self.output}: cannot be written to: {cause_of(error)}. Every episode reported as"
                " finished is safe. Make room there, or choose another folder with --output."
            ) from None

    def close(self, failed: bool = False) -> None:
        while self._writers:
            self._writers.popitem()[1].close(failed)


def check_destination(output: Path) -> None:
    remedy = "Choose another folder with --output or WOBDEMO_DIR."
    try:
        output.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=output, buffering=0) as probe:
            probe.write(b"?")
        free = shutil.disk_usage(output).free
    except FileExistsError:
        raise WobdemoError(f"{output}: this is a file, not a folder. {remedy}") from None
    except OSError as error:
        raise WobdemoError(f"{output}: cannot be written to: {cause_of(error)}. {remedy}") from None
    if free < MIN_FREE_BYTES:
        raise WobdemoError(f"{output}: its disk has only {free >> 10} kB free. {remedy}")
    for folder in output.glob("wob.mini.*"):
        if not os.access(folder, os.W_OK | os.X_OK):
            raise WobdemoError(f"{folder}: cannot be written to: Permission denied. {remedy}")
