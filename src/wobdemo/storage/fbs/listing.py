"""Lists a recording's episodes, without decoding any pixels."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import Any, get_args

from wobdemo.core import json_values, task_names
from wobdemo.core.episode import Episode
from wobdemo.core.episode_info import EpisodeStart, Source
from wobdemo.core.errors import WobdemoError, warn
from wobdemo.core.screen import Area, Box, Size
from wobdemo.protocols.rfb.handshake import read_recorded_handshake
from wobdemo.protocols.rfb.wire import ProtocolError
from wobdemo.storage import text
from wobdemo.storage.fbs import blocks as fbs
from wobdemo.storage.fbs import layout, rewards
from wobdemo.storage.fbs.episode_reader import FbsEpisodeReader, Recording, warn_of_damage
from wobdemo.storage.fbs.index import FbsIndex, survey
from wobdemo.storage.fbs.manifest import Manifest
from wobdemo.storage.fbs.rewards import Row, Span
from wobdemo.storage.fbs.stream import Stream
from wobdemo.storage.marks import UserMarks
from wobdemo.storage.source_file import SourceFile


def read_recording(
    path: str, files: dict[str, SourceFile], area: Area, user_marks: UserMarks
) -> list[Episode]:
    for name in layout.STREAMS - files.keys():
        raise WobdemoError(f"{path}: {name} is missing. Copy the recording's whole folder.")
    manifest = Manifest.read(files[layout.MANIFEST]) if layout.MANIFEST in files else None
    with files[layout.SERVER].open() as file:
        start = fbs.read_start(file, files[layout.SERVER].name)
    rows = _read_rows(path, files, start)
    manifest = manifest or _manifest_in(rows)
    recording = _open(path, files, rows)

    limit_ms, last_ms = _extent(recording, ours=manifest is not None)
    spans = rewards.find_spans(rows, start, limit_ms)
    if manifest and layout.REWARDS in files:
        _check_all_there(files[layout.REWARDS], rows, start)
    several_tasks = len({span.env_id for span in spans} - {None}) > 1
    task = manifest.task if manifest else _task(path, files, spans)
    if not spans or (not manifest and spans[0].end_ms is None):
        spans = [Span(0, None)]  # Stray instructions say nothing if no episode ever ends.

    tracks = [_track(recording, index, area, span, last_ms) for index, span in enumerate(spans)]
    episodes = []
    for index, (span, track) in enumerate(zip(spans, _with_sizes(tracks, files), strict=True)):
        episodes.append(
            Episode(
                path=path,
                index=index,
                task=task_names.name_of(span.env_id) if several_tasks and span.env_id else task,
                instruction=span.instruction,
                seed=track.start.seed,
                demonstrator=manifest.demonstrator if manifest else None,
                source=manifest.source if manifest else "human",
                reward=span.reward,
                raw_reward=json_values.number(span.extra.get("raw_reward")),
                complete=span.start_ms >= 0 and span.end_ms is not None,
                duration=round((track.end_ms - track.start_ms) / 1000, 3),
                _reader=track,
                timed_out=_timed_out(span, track.start),
                lag=_lag(span),
            )
        )
    beside = [files[name] for name in (layout.MARKS, layout.REVIEWS) if name in files]
    return user_marks.apply(episodes, recording.content_key, beside, lambda _: track.fingerprint())


def _timed_out(span: Span, start: EpisodeStart) -> bool:
    if span.extra.get("timed_out") is True:
        return True
    if "timed_out" in span.extra and not start.remote:
        return False
    if span.end_ms is None or not start.time_limit_ms:
        return False
    return span.reward == -1 and span.end_ms - span.start_ms >= start.time_limit_ms


def _lag(span: Span) -> float | None:
    lag_ms = json_values.number(span.extra.get("lag_ms"))
    return None if lag_ms is None else lag_ms / 1000


def _read_rows(path: str, files: dict[str, SourceFile], start: float) -> list[Row]:
    if layout.REWARDS in files:
        return rewards.read_rows(files[layout.REWARDS], start)
    warn(
        f"{path}: {layout.REWARDS} is missing, so the whole recording is one episode of unknown"
        " outcome. Put the file back, or an empty one in its place."
    )
    return []


def _check_all_there(blob: SourceFile, rows: list[Row], start: float) -> None:
    """In our own recordings, the first episode begins at once, and each end has its beginning."""
    edges = [row for row in rows if row.extra]
    begins_at_once = edges and abs(edges[0].timestamp - start) < 0.001
    if not begins_at_once or any(
        ("key_frame" in row.extra) == n % 2 for n, row in enumerate(edges)
    ):
        warn(
            f"{blob.name}: lines are missing, or their times do not fit server.fbs, so episodes"
            " may be missing or misnumbered. Restore the file from a copy."
        )


def _manifest_in(rows: list[Row]) -> Manifest | None:
    """Each episode repeats the manifest, so a script never passes for a person without it."""
    for row in rows:
        task, source = json_values.string(row.extra.get("task")), row.extra.get("source")
        if task and source in get_args(Source):
            return Manifest(
                task, row.extra["source"], json_values.string(row.extra.get("demonstrator"))
            )
    return None


def _open(path: str, files: dict[str, SourceFile], rows: list[Row]) -> Recording:
    places = (_offset(row.extra, key) for row in rows for key in ("key_frame", "server_bytes"))
    server = survey(files[layout.SERVER], (place for place in places if place is not None))
    client = survey(files[layout.CLIENT])
    _verify_checksums(server, rows)
    with server.blob.open() as server_file, client.blob.open() as client_file:
        streams = Stream(server_file, server), Stream(client_file, client)
        try:
            init = read_recorded_handshake(streams[0].read, streams[1].read)
        except (EOFError, ProtocolError) as error:
            cause = str(error) or server.damage or client.damage or "they end before it is over"
            raise WobdemoError(
                f"{path}: the VNC handshake in server.fbs and client.fbs cannot be read: {cause}."
                " Restore them from a whole copy, or remove the folder."
            ) from None
    for side in (server, client):
        if side.damage:
            warn_of_damage(side.blob, side.end, side.damage)
    return Recording(path, files, server, client, init, streams[0].position, streams[1].position)


def _verify_checksums(server: FbsIndex, rows: list[Row]) -> None:
    """Cuts the survey back to before the first episode whose pixels are not as they were written.

    Nothing else would tell: a zlib stream that never ends has no checksum.
    """
    begun = None
    for row in rows:
        begun = server.landmarks.get(_offset(row.extra, "key_frame") or -1, begun)
        ended = server.landmarks.get(_offset(row.extra, "server_bytes") or -1)
        if begun and ended and ended.crc != row.extra.get("server_crc32"):
            server.end = begun.position.block + 8 + begun.position.into
            server.last_ms, server.stop_ms, server.torn = begun.time_ms, None, True
            server.damage = "the episode that starts here does not match its checksum"
            return


def _extent(recording: Recording, ours: bool) -> tuple[float, float]:
    """Until when the rewarder's lines count, and the time of the last data."""
    sides = (recording.server, 0.0), (recording.client, recording.client_lead_ms)
    any_closed = any(side.stop_ms is not None for side, _ in sides)
    # A side that merely fell silent cuts nothing off. Ours both write at every episode's edges.
    cuts = [
        side.last_ms + lead
        for side, lead in sides
        if side.stop_ms is None and (ours or any_closed or side.torn or side.damage)
    ]
    limit_ms = min(cuts or [max((side.stop_ms or side.last_ms) + lead for side, lead in sides)])
    return limit_ms, min(limit_ms, max(side.last_ms + lead for side, lead in sides))


def _task(path: str, files: dict[str, SourceFile], spans: list[Span]) -> str:
    lines = text.lines(files[layout.ENV_ID]) if layout.ENV_ID in files else []
    written = next((json_values.string(line.strip()) for _, line in lines), None)
    described = next((span.env_id for span in spans if span.env_id), None)
    parent = os.path.basename(os.path.dirname(path)).rpartition("!")[2]
    if env_id := written or described or (parent if parent.startswith("wob.") else None):
        return task_names.name_of(env_id)
    warn(
        f"{path}: {layout.ENV_ID} is missing or empty, so the task is unknown."
        " Write its id there, such as wob.mini.ClickButton-v0."
    )
    return "unknown"


def _box(recording: Recording, area: Area, size: Size) -> Box:
    screen = Box(0, 0, recording.init.width, recording.init.height)
    if area == "screen":
        return screen
    x, y, width, height = size.on_screen
    if not screen.holds(x + width - 1, y + height - 1):
        raise WobdemoError(
            f"{recording.path}: its {screen.width}x{screen.height} screen is too small to hold a"
            ' task. Read it whole, with --area screen or area="screen".'
        )
    return size.on_screen


def _track(
    recording: Recording, index: int, area: Area, span: Span, last_ms: float
) -> FbsEpisodeReader:
    opening = EpisodeStart.from_json(span.instruction, span.extra)
    start_ms = max(0, span.start_ms)
    end_ms = span.end_ms
    if end_ms is None:
        end_ms = last_ms if span.cut_ms is None else span.cut_ms
        if opening.time_limit_ms:
            end_ms = min(end_ms, start_ms + opening.time_limit_ms)
    key_frame = recording.server.landmarks.get(_offset(span.extra, "key_frame") or -1)
    return FbsEpisodeReader(
        recording,
        index,
        _box(recording, area, opening.size),
        start_ms,
        max(start_ms, end_ms),
        opening,
        key_frame.position if key_frame else None,
        _offset(span.extra, "dom_offset"),
    )


def _with_sizes(
    tracks: list[FbsEpisodeReader], files: dict[str, SourceFile]
) -> list[FbsEpisodeReader]:
    weights = [track.end_ms - track.start_ms + 1 for track in tracks]
    each = sum(blob.size for blob in files.values()) / sum(weights)
    return [replace(t, stored_bytes=round(w * each)) for t, w in zip(tracks, weights, strict=True)]


def _offset(extra: dict[str, Any], key: str) -> int | None:
    value = extra.get(key)
    return value if type(value) is int and 0 <= value < 1 << 60 else None
