"""Frames as PNG."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator

import numpy as np
from PIL import Image

from wobdemo.core.screen import Frame


def encode(frame: Frame) -> bytes:
    data = io.BytesIO()
    Image.fromarray(frame).save(data, "PNG", compress_level=4)
    return data.getvalue()


def encode_each(frames: Iterable[Frame]) -> Iterator[bytes]:
    """The same array twice running gives the same bytes object, and is encoded once."""
    last, data = None, b""
    for frame in frames:
        if frame is not last:
            last, data = frame, encode(frame)
        yield data


def decode(data: bytes) -> Frame:
    with Image.open(io.BytesIO(data), formats=["PNG"]) as image:
        return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
