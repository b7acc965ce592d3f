"""Decodes the screenshots that a variant of the recorder stores with each state."""

from __future__ import annotations

import base64
import io
import zipfile

import numpy as np
from PIL import Image

from wobdemo.core.errors import cause_of
from wobdemo.core.screen import Size

_MAX_SCALE = 4
"""A high-density display gives several pixels for each of the page's."""


def decode_screenshot(encoded: str, page: Size) -> Image.Image:
    """The picture in a base64 .npz, at the page's size, or ValueError with the cause."""
    max_bytes = page.width * page.height * _MAX_SCALE**2 * 4 + 4096
    try:
        pixels = np.load(io.BytesIO(_only_member(encoded, max_bytes)), allow_pickle=False)
    except Exception as error:  # zipfile and numpy raise a dozen kinds of error on damaged data.
        raise ValueError(cause_of(error)) from None
    if not isinstance(pixels, np.ndarray) or pixels.dtype != np.uint8:
        raise ValueError("it is not an array of bytes")
    shapes = [
        (page.height * scale, page.width * scale, channels)
        for scale in range(1, _MAX_SCALE + 1)
        for channels in (3, 4)
    ]
    if pixels.shape not in shapes:
        raise ValueError(f"its shape is {pixels.shape}, and not {shapes[0]} or a multiple")
    return Image.fromarray(pixels).convert("RGB").resize(page, Image.Resampling.BOX)


def _only_member(encoded: str, max_bytes: int) -> bytes:
    with zipfile.ZipFile(io.BytesIO(base64.b64decode(encoded))) as archive:
        members = archive.infolist()
        # numpy writes only these two methods. zipfile cannot bound what the others expand to.
        methods = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED
        if len(members) != 1 or members[0].compress_type not in methods:
            raise ValueError("it is not a .npz with one array")
        if members[0].file_size > max_bytes:
            raise ValueError(f"it is over {max_bytes} bytes, which is too large for this page")
        with archive.open(members[0]) as member:
            return member.read(max_bytes)
