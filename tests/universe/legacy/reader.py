"""Runs in Python 3.6: Universe's own file reader, giving the task's pixels as time goes on."""

import hashlib
import json
import sys
import types

from universe.vncdriver import fbs_reader, vnc_client


def fail(error):
    raise error


def screens(folder, pixel_format=None):
    """Each block's time in milliseconds, and a way to get the task area after it."""
    client = vnc_client.VNCClient()
    client.factory = types.SimpleNamespace(deferred=None, label="file")
    client._error = fail
    if pixel_format:  # By itself it assumes the format that it would have asked for.
        ask = client.send_PixelFormat
        client.send_PixelFormat = lambda: ask(**pixel_format)
    blocks = fbs_reader.FBSReader(folder + "/server.fbs")
    for data, timestamp in blocks:
        client.dataReceived(data)
        if client.numpy_screen is not None:
            time_ms = round((timestamp - blocks.start) * 1000)
            yield time_ms, lambda: client.numpy_screen.flip()[0][75:285, 10:170]


if __name__ == "__main__":
    digests = {t: hashlib.sha256(look().tobytes()).hexdigest() for t, look in screens(sys.argv[1])}
    with open(sys.argv[2], "w") as file:
        json.dump(digests, file)
