"""The options of an export."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Level = Literal["gestures", "frames"]


@dataclass(frozen=True, kw_only=True)
class ExportOptions:
    """What `wobdemo.export` is to write, once its arguments are checked."""

    output: Path
    format: str
    level: Level
    fps: float
    validation_share: float
    force: bool
    jobs: int
    scheduler: str | None
