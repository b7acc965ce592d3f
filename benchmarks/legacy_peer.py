"""Runs in Python 3.6: Universe's reader gives 12 frames a second, and may feed them to imageio.

python legacy_peer.py RECORDING TIMES.json [OUT.mp4]
"""

import json
import sys

from tests.universe.legacy.reader import screens

with open(sys.argv[2]) as file:
    wanted = json.load(file)[::-1]
video = None
if sys.argv[3:]:
    import imageio

    video = imageio.get_writer(sys.argv[3], fps=12, macro_block_size=1)
for time_ms, look in screens(sys.argv[1], {"redshift": 16, "blueshift": 0}):
    while wanted and wanted[-1] <= time_ms:
        wanted.pop()
        frame = look().copy()
        if video:
            video.append_data(frame)
if video:
    video.close()
