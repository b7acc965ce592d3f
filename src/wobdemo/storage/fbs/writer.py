"""Writes a recording as things happen. Files are only appended to, so a kill tears one block."""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import time
import zlib
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from wobdemo.core import task_names
from wobdemo.core.dom import Dom
from wobdemo.core.episode_info import EpisodeResult, EpisodeStart
from wobdemo.core.events import Event, PointerEvent
from wobdemo.core.files import staged, sync_folder, sync_to_the_medium
from wobdemo.core.screen import SCREEN, TASK_LEFT, TASK_TOP, Frame, Size, blank, changed_box
from wobdemo.protocols.rfb.client_messages import SetEncodings, UpdateRequest, encode_client_message
from wobdemo.protocols.rfb.encoder import Encoder
from wobdemo.protocols.rfb.handshake import ServerInit, handshake_to_record
from wobdemo.protocols.rfb.pixels import PixelFormat
from wobdemo.protocols.rfb.wire import Encoding
from wobdemo.storage.fbs import blocks as fbs
from wobdemo.storage.fbs import doms, layout
from wobdemo.storage.fbs.manifest import Manifest

_GAP_MS = 500
_APPENDED = (layout.SERVER, layout.CLIENT, layout.DOMS, layout.REWARDS)


class RecordingWriter:
    """Times passed in are milliseconds of the running episode, and never go back.

    An episode without an end must be the last: by Universe's rule it would swallow the next.
    """

    def __init__(self, folder: Path, manifest: Manifest, encoding: Encoding, fps: float) -> None:
        self.folder = folder
        self.index = -1
        self._manifest, self._fps = manifest, fps
        self._env_id = task_names.env_id_of(manifest.task)
        self._start = round(time.time(), 3)
        self._encoder = Encoder(encoding, PixelFormat())
        self._files: dict[str, int] = {}
        self._message_ids = itertools.count()
        self._server_bytes = self._server_crc = self._dom_bytes = 0
        self._origin_ms = self._last_ms = 0
        self._screen: Frame | None = None
        self._keeps_doms = False

    def begin(self, opening: EpisodeStart, frame: Frame, dom: Dom | None) -> None:
        if self.index >= 0:
            self._open(self.folder)
            return self._begin(opening, frame, dom)
        # The folder gets its name only once it can be read.
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        with staged(self.folder) as draft:
            self._create(draft, opening.size)
            self._begin(opening, frame, dom)
            self._sync()
            sync_folder(draft)
        sync_folder(self.folder.parent)
        sync_folder(self.folder.parent.parent)

    def frame(self, time_ms: int, frame: Frame) -> None:
        assert self._screen is not None
        if box := changed_box(self._screen, frame):
            self._screen = frame
            patch = TASK_LEFT + box.x, TASK_TOP + box.y, box.of(frame)
            self._serve(time_ms, self._encoder.update([patch]))

    def event(self, time_ms: int, event: Event) -> None:
        if isinstance(event, PointerEvent):
            event = replace(event, x=event.x + TASK_LEFT, y=event.y + TASK_TOP)
        self._block(layout.CLIENT, time_ms, encode_client_message(event))

    def dom(self, time_ms: int, dom: Dom | None) -> None:
        if self._keeps_doms:  # Rows go with presses by their order, so none may be left out.
            row = doms.encode_row(self.index, time_ms, dom or {})
            self._append(layout.DOMS, row)
            self._dom_bytes += len(row)

    def end(self, ending: EpisodeResult, lag_ms: int | None = None) -> None:
        """When this returns, the episode is on the disk."""
        self.reach(ending.time_ms)
        self._sync()  # An end must never be on the disk before what it ends.
        extra = {
            "raw_reward": ending.raw_reward,
            "timed_out": ending.timed_out,
            "lag_ms": lag_ms,
            "server_bytes": self._server_bytes,
            "server_crc32": self._server_crc,
        }
        # The full row goes first: if the other is torn off, nothing is missing.
        rows = self._row(
            ending.time_ms, "reward", {"reward": ending.reward, "done": True, "info": {}}, extra
        )
        said = {"text": {"info": f"done! reward={ending.reward or 0:.2f}"}}
        self._append(layout.REWARDS, rows + self._row(ending.time_ms, "text", said))
        sync_to_the_medium(self._files[layout.REWARDS])
        self._origin_ms = self._last_ms + _GAP_MS
        self._release()  # With 130 tasks taking turns, there would be too many open files.

    def reach(self, time_ms: int) -> None:
        """Shows in both streams that they are whole up to this time."""
        self._block(layout.CLIENT, time_ms, encode_client_message(UpdateRequest(True, SCREEN)))
        self._serve(time_ms, self._encoder.update([]))

    def close(self, failed: bool = False) -> None:
        """After a failed write the files may end in mid-block, where a trailer would be damage."""
        with contextlib.suppress(OSError):
            if self.index >= 0 and not failed:
                self._open(self.folder)
                for name in layout.STREAMS:
                    self._append(name, fbs.trailer(self._start + self._last_ms / 1000))
                self._sync()
        self._release()

    def _open(self, folder: Path, flags: int = 0) -> None:
        for name in _APPENDED:
            if name not in self._files:
                self._files[name] = os.open(folder / name, os.O_WRONLY | os.O_APPEND | flags, 0o666)

    def _release(self) -> None:
        while self._files:
            os.close(self._files.popitem()[1])

    def _create(self, draft: Path, size: Size) -> None:
        draft.mkdir()
        whole = {
            layout.ENV_ID: self._env_id.encode(),
            layout.MANIFEST: self._manifest.encode(self.folder.name, size),
        }
        for name, content in whole.items():
            with (draft / name).open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        self._open(draft, os.O_CREAT)
        self._append(layout.REWARDS, b'{"version": 1, "_debug_version": "0.0.1"}\n')
        for name in layout.STREAMS:
            self._append(name, fbs.header(self._start))
        pixel_format = self._encoder.pixel_format
        server, client = handshake_to_record(ServerInit(SCREEN.width, SCREEN.height, pixel_format))
        requests = (
            pixel_format,
            SetEncodings((self._encoder.encoding,)),
            UpdateRequest(False, SCREEN),
        )
        client += [encode_client_message(request) for request in requests]
        for message in server:
            self._serve(0, message)
        for message in client:
            self._block(layout.CLIENT, 0, message)

    def _begin(self, opening: EpisodeStart, frame: Frame, dom: Dom | None) -> None:
        self.index += 1
        self._screen = frame
        extra = {**asdict(self._manifest), **opening.to_json()}
        extra.pop("instruction", None)
        extra.update(key_frame=self._server_bytes, dom_offset=self._dom_bytes)
        if self.index:
            self._encoder.forget_history()
            patch = TASK_LEFT, TASK_TOP, frame
        else:  # Other readers expect the first update to paint the whole screen.
            patch = 0, 0, blank(SCREEN)
            opening.size.on_screen.of(patch[2])[:] = frame
        self._serve(0, self._encoder.update([patch]))
        self.reach(0)
        self._keeps_doms = dom is not None
        self.dom(0, dom)
        state = {"env_id": self._env_id, "env_state": "running", "fps": self._fps}
        said = {"text": {"instruction": opening.instruction}}
        rows = self._row(0, "describe", state) + self._row(0, "text", said, extra)
        self._append(layout.REWARDS, rows)

    def _row(
        self, time_ms: int, kind: str, body: dict[str, Any], extra: dict[str, Any] | None = None
    ) -> bytes:
        timestamp = round(self._start + (self._origin_ms + time_ms) / 1000, 3)
        headers = {
            "message_id": next(self._message_ids),
            "sent_at": timestamp,
            "episode_id": str(self.index),
        }
        message = {"method": f"v0.env.{kind}", "headers": headers, "body": body}
        row = {"timestamp": timestamp, "from_rewarder": True, "message": message}
        return json.dumps(row | {layout.EXTRA: extra} if extra else row).encode() + b"\n"

    def _serve(self, time_ms: int, message: bytes) -> None:
        self._block(layout.SERVER, time_ms, message)
        self._server_bytes += len(message)
        self._server_crc = zlib.crc32(message, self._server_crc)

    def _block(self, name: str, time_ms: int, data: bytes) -> None:
        self._last_ms = max(self._last_ms, self._origin_ms + time_ms)
        self._append(name, fbs.block(data, self._origin_ms + time_ms))

    def _append(self, name: str, data: bytes) -> None:
        while data:
            data = data[os.write(self._files[name], data) :]

    def _sync(self) -> None:
        for descriptor in self._files.values():
            os.fsync(descriptor)
