"""Pixel formats, to and from RGB."""

from __future__ import annotations

import functools
import struct
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from wobdemo.core.screen import Frame
from wobdemo.protocols.rfb.wire import ProtocolError

_LAYOUT = struct.Struct(">BB??HHHBBBxxx")


@dataclass(frozen=True)
class PixelFormat:
    """How a pixel is laid out in bytes. `maxima` and `shifts` are for red, green and blue."""

    bits: int = 32
    depth: int = 24
    big_endian: bool = False
    true_colour: bool = True
    maxima: tuple[int, int, int] = (255, 255, 255)
    # Red first, since both of Universe's clients assume so whatever the server says.
    shifts: tuple[int, int, int] = (0, 8, 16)

    @classmethod
    def parse(cls, data: bytes) -> PixelFormat:
        bits, depth, big_endian, true_colour, *rest = _LAYOUT.unpack(data)
        if bits not in (8, 16, 32):
            raise ProtocolError(f"a pixel format has {bits} bits per pixel, not 8, 16 or 32")
        parsed = cls(bits, depth, big_endian, true_colour, tuple(rest[:3]), tuple(rest[3:]))
        if true_colour and (0 in parsed.maxima or parsed._used_bits >> bits):
            raise ProtocolError("a pixel format's colours do not fit in its pixels")
        return parsed

    def __bytes__(self) -> bytes:
        head = self.bits, self.depth, self.big_endian, self.true_colour
        return _LAYOUT.pack(*head, *self.maxima, *self.shifts)

    @property
    def size(self) -> int:
        """Bytes per pixel."""
        return self.bits // 8

    @functools.cached_property
    def compact_size(self) -> int:
        """Bytes per pixel in ZRLE, which leaves out an unused first or last byte."""
        fits = not self._used_bits >> 24 or not self._used_bits & 0xFF
        return 3 if self.bits == 32 and self.depth <= 24 and fits else self.size

    def to_rgb(self, data: bytes) -> Frame:
        """One RGB row for each pixel in `data`. It may be a read-only view."""
        if not self.true_colour:
            raise ProtocolError("the pixels use a colour map, and only true colour is supported")
        if self._byte_order is None:
            return self.scale(self.components(data))
        pixels = np.frombuffer(data, np.uint8).reshape(-1, 4)
        if self._byte_order in ((0, 1, 2), (2, 1, 0)):
            return pixels[:, :3] if self._byte_order[0] == 0 else pixels[:, 2::-1]
        return pixels[:, self._byte_order]

    def compact_to_rgb(self, data: bytes) -> Frame:
        """Like `to_rgb`, for pixels of `compact_size`."""
        if self.compact_size == self.size:
            return self.to_rgb(data)
        padded = np.zeros((len(data) // 3, 4), np.uint8)
        first = int(self.big_endian != bool(self._used_bits >> 24))
        padded[:, first : first + 3] = np.frombuffer(data, np.uint8).reshape(-1, 3)
        return self.to_rgb(padded.tobytes())

    def components(self, data: bytes) -> NDArray[np.int64]:
        """Red, green and blue of each pixel, from 0 to the format's own maxima."""
        values = np.frombuffer(data, self._dtype).astype(np.int64)[:, None]
        parts: NDArray[np.int64] = (values >> np.array(self.shifts)) & np.array(self.maxima)
        return parts

    def scale(self, components: NDArray[np.int64]) -> Frame:
        """Stretches what `components` gives to the range from 0 to 255."""
        maxima = np.array(self.maxima)
        scaled: Frame = ((components * 255 + maxima // 2) // maxima).astype(np.uint8)
        return scaled

    def from_rgb(self, rgb: Frame) -> bytes:
        if self._byte_order is not None:
            pixels = np.zeros((*rgb.shape[:-1], 4), np.uint8)
            for channel, place in enumerate(self._byte_order):
                pixels[..., place] = rgb[..., channel]
            return pixels.tobytes()
        values = np.zeros(rgb.shape[:-1], np.uint32)
        for channel, (maximum, shift) in enumerate(zip(self.maxima, self.shifts, strict=True)):
            values |= (rgb[..., channel].astype(np.uint32) * maximum + 127) // 255 << shift
        return values.astype(self._dtype).tobytes()

    @property
    def _dtype(self) -> str:
        return f"{'>' if self.big_endian else '<'}u{self.size}"

    @property
    def _used_bits(self) -> int:
        red, green, blue = (
            top << shift for top, shift in zip(self.maxima, self.shifts, strict=True)
        )
        return red | green | blue

    @functools.cached_property
    def _byte_order(self) -> tuple[int, ...] | None:
        """Where red, green and blue stand in a pixel, if each is a whole byte."""
        if self.bits != 32 or self.maxima != (255, 255, 255) or any(n % 8 for n in self.shifts):
            return None
        return tuple(3 - n // 8 if self.big_endian else n // 8 for n in self.shifts)
