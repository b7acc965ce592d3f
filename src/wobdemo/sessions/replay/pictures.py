"""The recorded and the replayed frame, side by side."""

from __future__ import annotations

import hashlib
import re
from pathlib import Path

from PIL import Image, ImageDraw

from wobdemo.core.episode import Episode
from wobdemo.core.files import staged
from wobdemo.core.fonts import font
from wobdemo.core.screen import TASK, blank, enlarge
from wobdemo.sessions.replay.rerun import Divergence


def save_side_by_side(episode: Episode, parting: Divergence, folder: Path) -> Path:
    recorded = next(episode.frames_at([parting.time_ms / 1000]), blank(TASK))
    width, height = 2 * TASK.width, 2 * TASK.height
    image = Image.new("RGB", (2 * width + 8, height + 28), "#171a1f")
    for left, label, frame in ((0, "recorded", recorded), (width + 8, "replayed", parting.frame)):
        image.paste(Image.fromarray(enlarge(frame, 2)), (left, 28))
        caption = f"{label}, at {parting.time_ms / 1000:.2f} s"
        ImageDraw.Draw(image).text((left + 6, 14), caption, "white", font(16), "lm")
    task = re.sub(r"[^\w-]", "_", episode.task)[:60]
    recording = hashlib.sha256(episode.path.encode(errors="replace")).hexdigest()[:8]
    path = folder / f"{task}-{recording}-{episode.index}.png"
    folder.mkdir(parents=True, exist_ok=True)
    with staged(path) as draft:
        image.save(draft, "PNG")
    return path
