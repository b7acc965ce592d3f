"""The interface of a dataset format."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import ClassVar

from wobdemo.outputs.datasets.options import ExportOptions
from wobdemo.outputs.datasets.rows import RowContents
from wobdemo.outputs.datasets.shards import Shard


class DatasetFormat(ABC):
    """Turns shards, which are Parquet files of rows, into a dataset.

    Choosing episodes, splitting them, reading them in parallel and writing the card are the same
    for all formats. A format imports its libraries inside its methods, because `--force` loads
    every format, installed or not.
    """

    extra: ClassVar[str]
    """The extra of wobdemo that it needs. See `core.extras`."""
    file_pattern: ClassVar[str]
    """A regular expression for the relative paths that it writes. `--force` removes no others."""
    row_contents: ClassVar[RowContents]
    """Which of the optional parts of the rows it needs."""

    def __init__(self, options: ExportOptions) -> None:
        self.options = options

    @abstractmethod
    def write(self, shards: Sequence[Shard], folder: Path) -> None:
        """Writes the dataset into a folder, which is later renamed to `options.output`.

        It may move the shards' files, or read them with `shards.read_episodes`.
        """

    @abstractmethod
    def usage(self, shards: Sequence[Shard], folder: PurePath) -> str:
        """The Python code that opens the dataset, if it is in this folder."""

    def card_metadata(self, shards: Sequence[Shard]) -> str:
        """More lines of YAML for the top of the dataset card."""
        return ""
