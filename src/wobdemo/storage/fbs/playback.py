"""Plays server.fbs: the screen as it stood at any time."""

from __future__ import annotations

import copy
import threading
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from wobdemo.core.screen import Box, Frame, blank
from wobdemo.protocols.rfb.decoder import Change, Decoder
from wobdemo.protocols.rfb.handshake import ServerInit
from wobdemo.protocols.rfb.pixels import PixelFormat
from wobdemo.protocols.rfb.wire import Inflater, ProtocolError
from wobdemo.storage.fbs import blocks as fbs
from wobdemo.storage.fbs.index import FbsIndex
from wobdemo.storage.fbs.stream import Stream

# The files' clocks each drop the fraction of a millisecond.
_CLOCK_SLACK_MS = 1


class Start(NamedTuple):
    """A place from which a file can be played."""

    position: fbs.Position
    init: ServerInit
    mid_stream: bool = False


class Playhead:
    """All that is needed to play on from one place. Only the `kept` part of the screen is drawn."""

    def __init__(self, start: Start, kept: Box) -> None:
        self.start, self.position = start, start.position
        self.decoder = Decoder(start.init.width, start.init.height, start.init.pixel_format)
        self.decoder.zlib = Inflater(start.mid_stream)
        self.kept, self.picture = kept, blank(kept)
        self.time_ms = float("-inf")
        self.painted = False
        self.upcoming: tuple[int, list[Change]] | None = None
        """The next update, which had to be read to learn its time."""
        self.damage: tuple[int, str] | None = None
        self.formats_used = 0
        self.updates_since_bookmark = 0

    def copy(self) -> Playhead:
        duplicate = copy.copy(self)
        duplicate.decoder, duplicate.picture = copy.deepcopy(self.decoder), self.picture.copy()
        return duplicate


class _NotKept(Exception):
    """Pixels are copied from a part of the screen that was not drawn."""


class Player:
    """Moves a playhead through a file. `formats` are the client's pixel formats, by time."""

    def __init__(
        self, server: FbsIndex, head: Playhead, formats: Sequence[tuple[float, PixelFormat]] = ()
    ) -> None:
        self.server, self.head, self._pixel_formats = server, head, formats

    def frames(self, area: Box, times: Iterable[float]) -> Iterator[Frame]:
        """The area at each time, as the same array while it stays the same. Ends at damage."""
        frame, pixels = None, b""
        with self.server.source.open_unbounded() as file:
            stream = Stream(file, self.server, self.head.position)
            for time_ms in times:
                try:
                    touched = self._play_until(stream, time_ms)
                except _NotKept:  # Start again, and draw the whole screen.
                    start = self.head.start
                    self.head = Playhead(start, Box(0, 0, start.init.width, start.init.height))
                    stream = Stream(file, self.server, start.position)
                    touched = self._play_until(stream, time_ms)
                head = self.head
                if head.damage and not head.upcoming:
                    return
                if frame is None or touched:
                    now = (head.picture if head.kept == area else area.of(head.picture)).tobytes()
                    if frame is None or now != pixels:
                        pixels = now
                        frame = np.ndarray((area.height, area.width, 3), np.uint8, pixels)
                yield frame

    def _play_until(self, stream: Stream, time_ms: float) -> bool:
        """Applies the updates up to this time. Returns whether any drew in the kept part."""
        head, touched = self.head, False
        head.upcoming = head.upcoming or self._read_update(stream)
        # Before the first pixels there is no picture, so the first picture stands in.
        while head.upcoming and (head.upcoming[0] <= time_ms or not head.painted):
            for change in head.upcoming[1]:
                head.painted = True
                part = change.within(head.kept)
                if part:
                    source, whole = part.content, Box(0, 0, head.kept.width, head.kept.height)
                    if isinstance(source, Box) and source.within(whole) != source:
                        raise _NotKept
                    part.apply(head.picture)
                    touched = True
            head.updates_since_bookmark += 1
            head.upcoming = self._read_update(stream)
        head.time_ms = time_ms
        return touched

    def _read_update(self, stream: Stream) -> tuple[int, list[Change]] | None:
        head = self.head
        while not head.damage:
            offset = stream.file_offset
            try:
                kind = stream.read(1)[0]
                self._follow_pixel_format(stream.time_ms)
                changes = head.decoder.read_body(kind, stream.read)
            except EOFError:
                return None
            except ProtocolError as error:
                head.damage = offset, str(error)
                return stream.time_ms, []  # Until then, the screen is still known.
            finally:
                head.position = stream.position
            if changes is not None:
                return stream.time_ms, changes
        return None

    def _follow_pixel_format(self, time_ms: float) -> None:
        for set_at, pixel_format in self._pixel_formats[self.head.formats_used :]:
            if set_at >= time_ms + _CLOCK_SLACK_MS:
                return
            self.head.decoder.pixel_format = pixel_format
            self.head.formats_used += 1


class Bookmarks:
    """The latest few playheads of all recordings together, so memory is bounded.

    A 2017 file can only be played from its start. With these, going through its episodes in order
    is one pass, and going back to a recent one is cheap.
    """

    _UPDATES_APART = 100  # A copy costs about as much as a few updates.

    def __init__(self, size: int) -> None:
        self._heads: deque[tuple[object, Playhead]] = deque(maxlen=size)
        self._spare: tuple[object, Playhead] | None = None
        self._lock = threading.Lock()

    def add(self, recording: object, head: Playhead) -> None:
        """Keeps a copy of the playhead, if it has come far enough since the last one."""
        if head.updates_since_bookmark >= self._UPDATES_APART:
            head.updates_since_bookmark = 0
            with self._lock:
                self._heads.append((recording, head.copy()))

    def give_back(self, recording: object, head: Playhead) -> None:
        """Keeps a playhead that is no longer in use, which saves the next reader a copy."""
        self._spare = recording, head

    def before(self, recording: object, time_ms: float) -> Playhead | None:
        """The recording's latest playhead that has not passed this time, for the caller alone."""
        with self._lock:
            spare = self._spare
            kept = [*([spare] if spare else []), *self._heads]
            usable = [
                head for owner, head in kept if head.time_ms <= time_ms and owner == recording
            ]
            best = max(usable, key=lambda head: head.time_ms, default=None)
            if spare and best is spare[1]:
                self._spare = None
                return best
        return best and best.copy()
