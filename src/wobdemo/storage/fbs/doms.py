"""dom.jsonl.gz: one gzip member a row, so that rows can be appended and found by offset."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterator

from wobdemo.core import json_values
from wobdemo.core.dom import Dom
from wobdemo.core.errors import warn
from wobdemo.storage.source_file import SourceFile

_GZIP = 31


def encode_row(index: int, time_ms: int, dom: Dom) -> bytes:
    row = json.dumps({"episode": index, "time_ms": time_ms, "dom": dom}, separators=(",", ":"))
    return zlib.compress(row.encode() + b"\n", wbits=_GZIP)


def read_rows(blob: SourceFile, offset: int, index: int) -> Iterator[tuple[float, Dom]]:
    """The rows of one episode, which begin at `offset`."""
    with blob.open() as file:
        while True:
            file.seek(offset)
            inflater, line = zlib.decompressobj(_GZIP), b""
            try:
                while not inflater.eof:
                    if not (packed := file.read(4096)):
                        return
                    line += inflater.decompress(packed)
                    if len(line) > json_values.MAX_LINE_CHARACTERS:
                        raise ValueError(f"a row is over {json_values.MAX_LINE_CHARACTERS} bytes")
                row = json_values.parse_object(line)
            except (zlib.error, ValueError) as error:
                warn(
                    f"{blob.name}: damaged at byte {offset}: {error}. Episode {index} lacks its"
                    " DOM from there on; restore the file from a copy."
                )
                return
            if row.get("episode") != index:
                return
            yield json_values.number(row.get("time_ms")) or 0, json_values.mapping(row.get("dom"))
            offset = file.tell() - len(inflater.unused_data)
