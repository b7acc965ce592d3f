import contextlib
import io
import struct
import subprocess

import numpy as np
import pytest

from tests.support import eventually, require_program
from tests.support.x11 import start_xvnc, xdotool
from wobdemo import PointerEvent
from wobdemo.core.screen import SCREEN
from wobdemo.protocols.rfb.decoder import Decoder
from wobdemo.protocols.rfb.pixels import PixelFormat
from wobdemo.protocols.rfb.wire import Encoding
from wobdemo.runtimes.remote.vnc_client import VncClient

ENCODINGS = [Encoding.RAW, Encoding.TIGHT, Encoding.ZRLE]
FORMATS = [
    PixelFormat(),
    PixelFormat(big_endian=True, shifts=(16, 8, 0)),
    PixelFormat(16, 16, False, True, (31, 63, 31), (11, 5, 0)),
    PixelFormat(8, 8, False, True, (7, 7, 3), (0, 3, 6)),
]
# Text, runs of few colours and of many, so that the server uses each kind of tile.
PAINT = r"""for n in $(seq 1500); do printf '\033[48;5;%dm\033[38;5;%dm%d' $((n * n / 90 % 256)) \
$((n % 251)) $n; done; printf '\033[0m\n'; seq 9; touch painted; exec sleep 60"""


def x_servers_own_pixels(environment):
    dump = io.BytesIO(subprocess.check_output([require_program("xwd"), "-root"], env=environment))
    header = struct.unpack(">25I", dump.read(100))
    dump.seek(header[0] + 12 * header[19])
    return np.frombuffer(dump.read(), np.uint8).reshape(768, 1024, -1)[..., 2::-1]


@pytest.mark.parametrize(
    "pixel_format",
    [FORMATS[0], *(pytest.param(one, marks=pytest.mark.slow) for one in FORMATS[1:])],
)
def test_decoders_match_a_real_server(spawn, monkeypatch, tmp_path, pixel_format):
    used, read_content = set(), Decoder._read_content
    monkeypatch.setattr(Decoder, "_read_content", lambda *a: used.add(a[-1]) or read_content(*a))
    _, environment, port = start_xvnc(spawn)
    with contextlib.ExitStack() as stack:
        viewers = []
        for encoding in ENCODINGS:
            listed = [encoding, Encoding.COPY_RECT, Encoding.CURSOR]
            viewer = VncClient("127.0.0.1", port, "", listed, pixel_format)
            viewers.append(stack.enter_context(contextlib.closing(viewer)))
            viewer.send(PointerEvent(0, 0))  # Xvnc draws a pointer that someone else has placed.
        spawn(
            "xterm", "-geometry", "100x44", "-e", "sh", "-c", PAINT, env=environment, cwd=tmp_path
        )
        eventually((tmp_path / "painted").exists)

        def agree():
            pictures = [viewer.picture(SCREEN) for viewer in viewers]
            truth = x_servers_own_pixels(environment)
            # With fewer bits, two ways of rounding may differ by one level.
            slack = 255 // np.array(pixel_format.maxima) + 1 if pixel_format.bits < 32 else 0
            same = all(np.array_equal(picture, pictures[0]) for picture in pictures)
            return (
                same and truth.std() > 30 and (abs(pictures[0].astype(int) - truth) <= slack).all()
            )

        eventually(agree)
        xdotool(environment, "search", "--class", "xterm", "windowmove", "--sync", 37, 53)
        eventually(agree)
    assert used == {*ENCODINGS, Encoding.COPY_RECT}
