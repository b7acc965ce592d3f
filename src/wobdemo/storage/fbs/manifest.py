"""wobdemo.json: the format's version, and who made the recording."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from typing import get_args

from wobdemo.core import json_values
from wobdemo.core.episode_info import Source
from wobdemo.core.errors import WobdemoError
from wobdemo.core.screen import MINIWOB_SIZE, Size
from wobdemo.storage.fbs.layout import NEWEST_FORMAT
from wobdemo.storage.source_file import SourceFile


@dataclass(frozen=True)
class Manifest:
    task: str
    source: Source
    demonstrator: str | None

    def encode(self, recording_id: str, size: Size) -> bytes:
        # Older releases would crop any other size. They refuse format 2.
        version = 1 if size == MINIWOB_SIZE else 2
        fields = {"format": version, "id": recording_id, **asdict(self)}
        return json.dumps(fields).encode() + b"\n"

    @classmethod
    def read(cls, blob: SourceFile) -> Manifest:
        try:
            fields = json_values.parse_object(blob.read(1 << 20))
            version, task = (
                json_values.number(fields.get("format")),
                json_values.string(fields.get("task")),
            )
            if version and version > NEWEST_FORMAT:
                raise WobdemoError(
                    f"{blob.name}: the recording has format {version:g}, and this wobdemo reads up"
                    f" to {NEWEST_FORMAT}. Upgrade it: pip install --upgrade wobdemo"
                )
            if not version or not task or fields.get("source") not in get_args(Source):
                raise ValueError('it lacks a valid "format", "task" or "source"')
        except ValueError as error:
            raise WobdemoError(
                f"{blob.name}: cannot be read: {error}. Restore it, or delete it to read the"
                " recording from its other files."
            ) from None
        return cls(task, fields["source"], json_values.string(fields.get("demonstrator")))
