"""Text files as people really save them: any line ending, any byte-order mark."""

from __future__ import annotations

import io
import json
from collections.abc import Iterator

from wobdemo.core.json_values import MAX_LINE_CHARACTERS
from wobdemo.storage.source_file import SourceFile


def lines(source: SourceFile) -> Iterator[tuple[int, str]]:
    """The offset in UTF-8 bytes and the text of each line that is not blank, with its ending.

    Bytes that are not text come as lone surrogates, which `parse_object` refuses.
    """
    encoding = json.detect_encoding(source.read(4)).removesuffix("-sig")
    errors = "surrogateescape" if encoding == "utf-8" else "replace"
    offset = 0
    with io.TextIOWrapper(source.open(), encoding, errors, newline="") as file:
        while line := file.readline(MAX_LINE_CHARACTERS):
            content = line.lstrip("\ufeff")
            if content.strip():
                yield offset, content
            offset += len(line.encode(errors="surrogateescape"))
