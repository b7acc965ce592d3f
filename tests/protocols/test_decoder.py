import io
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from wobdemo.protocols.rfb.decoder import Decoder
from wobdemo.protocols.rfb.encoder import Encoder
from wobdemo.protocols.rfb.pixels import PixelFormat
from wobdemo.protocols.rfb.wire import Encoding, ProtocolError, reader_of

RED, GREEN, BLUE = b"\xff\0\0", b"\0\xff\0", b"\0\0\xff"
FORMATS = [
    PixelFormat(),
    PixelFormat(shifts=(16, 8, 0), depth=32),
    PixelFormat(big_endian=True, shifts=(24, 16, 8)),
    PixelFormat(depth=30, maxima=(1023, 1023, 1023), shifts=(20, 10, 0)),
    PixelFormat(16, 16, True, True, (31, 63, 31), (11, 5, 0)),
    PixelFormat(8, 8, False, True, (7, 7, 3), (0, 3, 6)),
]


def update(*rectangles):
    parts = (struct.pack(">HHHHi", *head) + data for *head, data in rectangles)
    return struct.pack(">xxH", len(rectangles)) + b"".join(parts)


def paint(message, width=3, height=2, pixel_format=FORMATS[0]):
    screen, stream = np.zeros((height, width, 3), np.uint8), io.BytesIO(message + b"next")
    for change in Decoder(width, height, pixel_format).read_message(stream.read):
        change.apply(screen)
    assert stream.read() == b"next"
    return screen.tobytes()


def deflated(data):
    stream = zlib.compressobj()
    return stream.compress(data) + stream.flush(zlib.Z_SYNC_FLUSH)


def sized(data):
    return len(data).to_bytes(4) + data


@pytest.mark.parametrize("pixel_format", FORMATS)
@pytest.mark.parametrize("encoding", [Encoding.RAW, Encoding.ZLIB])
def test_any_true_colour_format(pixel_format, encoding):
    pixels = RED + GREEN + BLUE + b"\xff\xff\xff" + bytes(3) + b"\xff\xff\0"
    picture = np.frombuffer(pixels, np.uint8).reshape(2, 3, 3)
    message = Encoder(encoding, pixel_format).update([(0, 0, picture)])
    assert paint(message, pixel_format=PixelFormat.parse(bytes(pixel_format))) == pixels


@pytest.mark.parametrize(
    ("tile", "pixels"),
    [
        (b"\0" + (RED + BLUE) * 3, (RED + BLUE) * 3),
        (b"\1" + GREEN, GREEN * 6),
        (b"\2" + RED + BLUE + b"\xa0\x40", (BLUE + RED) * 3),
        (b"\3" + RED + GREEN + BLUE + b"\x18\x90", RED + GREEN + BLUE * 2 + GREEN + RED),
        (b"\x80" + RED + b"\3" + BLUE + b"\1", RED * 4 + BLUE * 2),
        (b"\x82" + RED + BLUE + b"\1\x80\4", BLUE + RED * 5),
    ],
)
def test_zrle_tiles(tile, pixels):
    assert paint(update((0, 0, 3, 2, 16, sized(deflated(tile))))) == pixels


@pytest.mark.parametrize(
    ("pixel_format", "red"),
    [
        (PixelFormat(big_endian=True, shifts=(16, 8, 0)), b"\xff\0\0"),
        (PixelFormat(shifts=(24, 16, 8)), b"\0\0\xff"),
        (FORMATS[1], b"\0\0\xff\0"),
        (FORMATS[2], b"\xff\0\0"),
    ],
)
def test_zrle_drops_the_unused_byte(pixel_format, red):
    message = update((0, 0, 3, 2, 16, sized(deflated(b"\1" + red))))
    assert paint(message, pixel_format=pixel_format) == RED * 6


def compact(data):
    return bytes([len(data)]) + data


@pytest.mark.parametrize(
    ("data", "pixels"),
    [
        (b"\x80" + BLUE, BLUE * 6),
        (b"\x10" + compact(deflated((RED + BLUE) * 3)), (RED + BLUE) * 3),
        (b"\x40\1\1" + RED + BLUE + b"\xa0\x40", (BLUE + RED) * 3),
        (b"\x40\1\2" + RED + GREEN + BLUE + b"\0\1\2\2\1\0", RED + GREEN + BLUE * 2 + GREEN + RED),
        (
            b"\x40\2" + compact(deflated(bytes(np.repeat([200, 50, 0, 40, 0, 1], 3).tolist()))),
            bytes(np.repeat([200, 250, 250, 240, 255, 0], 3).tolist()),
        ),
    ],
)
def test_tight_rectangles(data, pixels):
    assert paint(update((0, 0, 3, 2, 7, data))) == pixels


def test_tight_jpeg():
    jpeg = io.BytesIO()
    Image.new("RGB", (3, 2), (90, 90, 90)).save(jpeg, "JPEG")
    size = len(jpeg.getvalue())
    data = bytes([0x90, size & 127 | 128, size >> 7]) + jpeg.getvalue()
    assert paint(update((0, 0, 3, 2, 7, data))) == bytes([90] * 18)


def test_copy_rect_may_overlap_and_the_cursor_is_not_drawn():
    raw = 0, 0, 3, 1, 0, RED + b"\0" + GREEN + b"\0" + BLUE + b"\0"
    cursor = 1, 1, 2, 2, -239, b"\xff" * 18
    assert paint(update(raw, (1, 0, 2, 1, 1, bytes(4)), cursor), height=1) == RED + RED + GREEN


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (update((2, 0, 3, 2, 0, bytes(24))), "leaves the screen"),
        (update((0, 0, 3, 2, 5, b"")), "encoding 5"),
        (update((0, 0, 3, 2, 6, b"\xff\xff\xff\xff")), "the limit"),
        (update((0, 0, 3, 2, 6, sized(deflated(bytes(100_000))))), "larger than"),
        (update((0, 0, 3, 2, 16, sized(deflated(b"\x80" + RED + b"\x09")))), "past the end"),
        (b"\x63", "unknown type 99"),
    ],
)
def test_bad_messages_name_their_cause(message, cause):
    with pytest.raises(ProtocolError, match=cause):
        paint(message)


@given(st.sampled_from([7, 16]), st.binary(max_size=40), st.sampled_from(FORMATS))
def test_noise_gives_pixels_or_a_protocol_error(encoding, noise, pixel_format):
    message = update((0, 0, 3, 2, encoding, noise if encoding == 7 else sized(deflated(noise))))
    try:
        (change,) = Decoder(3, 2, pixel_format).read_message(reader_of(message, "it"))
    except ProtocolError:
        return
    assert change.content.shape in [(2, 3, 3), (1, 3)]
