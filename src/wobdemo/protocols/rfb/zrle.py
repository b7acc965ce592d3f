"""The ZRLE encoding's tiles, once inflated."""

import numpy as np
from numpy.typing import NDArray

from wobdemo.core.screen import Frame
from wobdemo.protocols.rfb.pixels import PixelFormat
from wobdemo.protocols.rfb.wire import ProtocolError, Read, reader_of

_TILE = 64


def size_limit(width: int, height: int) -> int:
    """The most bytes that the tiles of a rectangle can take."""
    tiles = -(-width // _TILE) * -(-height // _TILE)
    return width * height * 5 + tiles * 512


def decode(data: bytes, width: int, height: int, pixel_format: PixelFormat) -> Frame:
    read = reader_of(data, "a ZRLE rectangle")
    rgb = np.empty((height, width, 3), np.uint8)
    for top in range(0, height, _TILE):
        for left in range(0, width, _TILE):
            tile = rgb[top : top + _TILE, left : left + _TILE]
            tile[:] = _tile(read, tile.shape[1], tile.shape[0], pixel_format)
    return rgb


def unpack_indices(read: Read, width: int, height: int, bits: int) -> NDArray[np.uint8]:
    """Palette indices of 1, 2 or 4 bits, in rows padded to whole bytes."""
    packed = np.frombuffer(read((width * bits + 7) // 8 * height), np.uint8).reshape(height, -1)
    shifts = np.arange(8 - bits, -1, -bits, dtype=np.uint8)
    indices: NDArray[np.uint8] = (packed[:, :, None] >> shifts) & np.uint8((1 << bits) - 1)
    return indices.reshape(height, -1)[:, :width]


def look_up(palette: Frame, indices: NDArray[np.uint8]) -> Frame:
    if indices.max() >= len(palette):
        raise ProtocolError("a pixel points outside its palette")
    return palette.take(indices, axis=0)


def _tile(read: Read, width: int, height: int, pixel_format: PixelFormat) -> Frame:
    def colours(count: int) -> Frame:
        return pixel_format.compact_to_rgb(read(count * pixel_format.compact_size))

    kind = read(1)[0]
    if kind == 0:
        return colours(width * height).reshape(height, width, 3)
    if kind == 1:
        return colours(1)
    if kind <= 16:
        palette = colours(kind)
        bits = next(n for n in (1, 2, 4) if kind <= 1 << n)
        return look_up(palette, unpack_indices(read, width, height, bits))
    if kind == 128:
        values, lengths = _runs(read, width * height, pixel_format.compact_size, indexed=False)
        run_colours = pixel_format.compact_to_rgb(values)
    elif kind >= 130:
        palette = colours(kind - 128)
        values, lengths = _runs(read, width * height, 1, indexed=True)
        run_colours = look_up(palette, np.frombuffer(values, np.uint8) & np.uint8(127))
    else:
        raise ProtocolError(f"a ZRLE tile is of unknown kind {kind}")
    return np.repeat(run_colours, lengths, axis=0).reshape(height, width, 3)


def _runs(read: Read, pixels: int, value_size: int, indexed: bool) -> tuple[bytes, list[int]]:
    """The joined values and the lengths of the runs that cover a tile."""
    values, lengths = [], []
    while pixels > 0:
        value = read(value_size)
        length = 1
        if not indexed or value[0] & 128:
            while (part := read(1)[0]) == 255:
                length += 255
            length += part
        values.append(value)
        lengths.append(length)
        pixels -= length
    if pixels:
        raise ProtocolError("a ZRLE run goes past the end of its tile")
    return b"".join(values), lengths
