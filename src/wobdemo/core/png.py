"""Frames as PNG."""

from __future__ import annotations

import base64
import io
from collections.abc import Iterable, Iterator

import numpy as np
from PIL import Image

from wobdemo.core.screen import Frame


def encode(frame: Frame) -> bytes:
    """A lossless PNG file."""
    data = io.BytesIO()
    Image.fromarray(frame).save(data, "PNG", compress_level=3)
    return data.getvalue()


def encode_each(frames: Iterable[Frame]) -> Iterator[bytes]:
    """Encodes frames in turn. An array that comes twice in a row is encoded only once."""
    last, data = None, b""
    for frame in frames:
        if frame is not last:
            last, data = frame, encode(frame)
        yield data


def data_url(data: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(data).decode()}"


def decode(data: bytes) -> Frame:
    """The RGB pixels of a PNG file."""
    with Image.open(io.BytesIO(data), formats=["PNG"]) as image:
        return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
