"""The warnings about a damaged recording."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from wobdemo.core.errors import warn
from wobdemo.storage.source_file import SourceFile

WRONG_CHECKSUM = "it does not match its checksum"
CUT_SHORT = "the file is cut short"
FILE_MISSING = "the file is missing"
LINES_MISSING = "lines are missing or damaged"


class Damage(NamedTuple):
    """What is wrong with one file's part of an episode."""

    file: str
    """The file's name, as messages give it."""
    cause: str
    offset: int | None = None
    """Where the part begins."""

    def warn(self, indices: Sequence[int]) -> None:
        """Gives one warning for all the episodes that have this damage."""
        place = "" if self.offset is None else f"damaged at byte {self.offset} or later: "
        if len(indices) == 1:
            which = f"episode {indices[0]}"
        else:
            which = f"{len(indices)} episodes, from {indices[0]} to {indices[-1]}"
        warn(
            f"{self.file}: {place}{self.cause}. This affects {which}. Restore the file from a copy."
        )


def warn_of_early_end(file: SourceFile, offset: int, cause: str) -> None:
    """For damage after which nothing more can be read."""
    warn(
        f"{file.name}: damaged at byte {offset}: {cause}. Only what comes before that is read;"
        " restore the file from a copy for the rest."
    )


def warn_of_missing_lines(rewards: SourceFile) -> None:
    warn(
        f"{rewards.name}: lines are missing, so episodes may be missing too."
        " Restore the file from a copy."
    )
