"""A demonstration file's JSON, whether or not it is compressed."""

from __future__ import annotations

import zlib

from wobdemo.core.errors import WobdemoError
from wobdemo.storage.source_file import SourceFile

SUFFIXES = (".json", ".json.gz")
MAX_JSON_BYTES = 128 << 20


def content_of(file: SourceFile) -> bytes:
    """The file's JSON text, or WobdemoError if it is damaged or too large."""
    content = file.read(MAX_JSON_BYTES + 1)
    if content.startswith(b"\x1f\x8b"):
        inflater = zlib.decompressobj(31)
        try:
            content = inflater.decompress(content, MAX_JSON_BYTES + 1)
            if not inflater.eof and len(content) <= MAX_JSON_BYTES:
                raise zlib.error("it is cut short")
        except zlib.error as error:
            raise WobdemoError(
                f"{file.name}: its compression is damaged: {error}. Restore it from a copy."
            ) from None
    if len(content) > MAX_JSON_BYTES:
        raise WobdemoError(
            f"{file.name}: its JSON is over {MAX_JSON_BYTES >> 20} MB, the limit for one"
            " demonstration. Move it away."
        )
    return content


def content_key(content: bytes) -> str:
    """Identifies a demonstration in the user's marks, wherever its file is moved."""
    import hashlib

    return hashlib.sha256(content).hexdigest()
