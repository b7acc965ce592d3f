"""The pixels, input and DOM of an episode in a recording, read on demand."""

from __future__ import annotations

import contextlib
import functools
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from wobdemo.core.dom import Dom, transformed
from wobdemo.core.episode_info import EpisodeStart
from wobdemo.core.errors import WobdemoError, cause_of, warn
from wobdemo.core.events import Event
from wobdemo.core.screen import TASK_LEFT, TASK_TOP, Box, Frame, Size
from wobdemo.protocols.rfb.handshake import ServerInit
from wobdemo.storage import marks
from wobdemo.storage.fbs import blocks as fbs
from wobdemo.storage.fbs import doms, layout
from wobdemo.storage.fbs.index import FbsIndex
from wobdemo.storage.fbs.inputs import InputIndex, events_in
from wobdemo.storage.fbs.playback import Bookmarks, Player, Playhead, Start
from wobdemo.storage.source_file import SourceFile

if TYPE_CHECKING:
    from wobdemo.core.gestures.gesture import Gesture

_bookmarks = Bookmarks(size=6)


def warn_of_damage(blob: SourceFile, offset: int, cause: str) -> None:
    warn(
        f"{blob.name}: damaged at byte {offset}: {cause}. Only what comes before that is read;"
        " restore the file from a copy for the rest."
    )


@dataclass(frozen=True, eq=False)
class Recording:
    """What the episodes of one recording share."""

    path: str
    files: dict[str, SourceFile]
    server: FbsIndex
    client: FbsIndex
    init: ServerInit
    first_update: fbs.Position
    first_input: fbs.Position

    # Equal across processes, so that a worker's caches serve every copy that it is sent.
    def __eq__(self, other: object) -> bool:
        return isinstance(other, Recording) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    @functools.cached_property
    def _identity(self) -> tuple[object, ...]:
        return self.server.blob, self.client.blob

    @property
    def client_lead_ms(self) -> float:
        return round((self.client.start - self.server.start) * 1000, 2)

    def content_key(self) -> str:
        """The same for every copy of the recording, packed or not, however long it grows."""
        import hashlib

        digest = hashlib.sha256()
        for side in (self.server, self.client):
            digest.update(side.blob.read(side.first_block))
        if manifest := self.files.get(layout.MANIFEST):
            digest.update(manifest.read(1 << 16))
        return digest.hexdigest()

    @functools.cached_property
    def crc_of_files(self) -> int:
        crc = 0
        for name in (layout.SERVER, layout.CLIENT, layout.DOMS, layout.REWARDS):
            if name in self.files:
                with self.reading(), self.files[name].open() as file:
                    while chunk := file.read(1 << 20):
                        crc = zlib.crc32(chunk, crc)
        return crc

    @contextlib.contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except (OSError, EOFError) as error:
            name = getattr(error, "filename", None) or self.path
            raise WobdemoError(
                f"{name}: cannot be read: {cause_of(error)}."
                " If it was moved or changed, load it again."
            ) from None


@functools.lru_cache(maxsize=4)
def _input_index(recording: Recording) -> InputIndex:
    return InputIndex(recording.client, recording.first_input, recording.client_lead_ms)


@dataclass(frozen=True, slots=True)
class FbsEpisodeReader:
    recording: Recording
    index: int
    area: Box
    start_ms: float
    end_ms: float
    start: EpisodeStart
    key_frame: fbs.Position | None
    """Where our writer stored the whole task anew, needing nothing from before."""
    dom_offset: int | None
    stored_bytes: int = 0
    """Its share of the recording's files, by duration."""

    frames_only_at_input = False

    @property
    def size(self) -> Size:
        return Size(self.area.width, self.area.height)

    def events(self) -> list[tuple[float, Event]]:
        with self.recording.reading():
            inputs = _input_index(self.recording)
            found = events_in(self.area, inputs.between(self.start_ms, self.end_ms))
            events = [(round(time_ms - self.start_ms, 2), event) for time_ms, event in found]
        if inputs.damage and inputs.damage.time_ms <= self.end_ms:
            warn_of_damage(self.recording.client.blob, inputs.damage.offset, inputs.damage.cause)
        return events

    def frames_at(self, times: Iterable[float]) -> Iterator[Frame]:
        recording = self.recording
        with recording.reading():
            player = self._player_at_start()
            moments = (self.start_ms + time_ms for time_ms in times)
            yield from player.frames(self.area, moments)
        if player.head.damage and not player.head.upcoming:
            warn_of_damage(recording.server.blob, *player.head.damage)
        if not self.key_frame:
            _bookmarks.hand_on((recording, self.area), player.head)

    def doms(self) -> list[tuple[float, Dom]]:
        blob = self.recording.files.get(layout.DOMS)
        if blob is None or self.dom_offset is None:
            return []
        with self.recording.reading():
            rows = list(doms.read_rows(blob, self.dom_offset, self.index))
        left, top = TASK_LEFT - self.area.x, TASK_TOP - self.area.y
        return [(time_ms, transformed(dom, 1, left, top)) for time_ms, dom in rows]

    def gestures_without_events(self) -> list[Gesture]:
        return []

    def write_marks(self, changes: dict[str, Any]) -> None:
        recording = self.recording
        folder = None if recording.server.blob.in_archive else recording.path
        marks.write_marks(self.index, changes, recording.content_key, folder, self.fingerprint)

    def fingerprint(self) -> str:
        return f"{self.recording.crc_of_files:08x}"

    def _player_at_start(self) -> Player:
        recording = self.recording
        if self.key_frame:
            start = Start(self.key_frame, recording.init, mid_stream=self.index > 0)
            return Player(recording.server, Playhead(start, self.area))
        head = _bookmarks.before((recording, self.area), self.start_ms)
        head = head or Playhead(Start(recording.first_update, recording.init), self.area)
        player = Player(recording.server, head, _input_index(recording).pixel_formats)
        if head.time_ms < self.start_ms:
            list(player.frames(self.area, [self.start_ms]))
            _bookmarks.mark((recording, self.area), player.head)
        return player
