"""Where recordings go, and writing files so that a failure leaves nothing half done."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path


def default_folder() -> Path:
    """The folder that `record` writes to, and that other commands read, unless given another."""
    return Path(os.environ.get("WOBDEMO_DIR") or "/tmp/woball")


@contextlib.contextmanager
def staged(target: Path) -> Iterator[Path]:
    """A hidden path beside `target`, which takes its name only if the block succeeds."""
    target = Path(os.path.realpath(target))
    draft = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.part")
    try:
        yield draft
        if draft.is_dir() and target.exists():
            # A folder cannot be renamed over another, so the old one steps aside first.
            replaced = target.rename(draft.with_suffix(".old"))
            draft.rename(target)
            remove(replaced)
        else:
            draft.replace(target)
    finally:
        remove(draft)


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        import shutil

        shutil.rmtree(path, ignore_errors=True)
    else:
        with contextlib.suppress(OSError):
            path.unlink()


def sync_to_the_medium(descriptor: int) -> None:
    """On macOS, fsync leaves the data in the drive's cache. This flushes that too, all of it."""
    os.fsync(descriptor)
    if sys.platform == "darwin":
        import fcntl

        with contextlib.suppress(OSError):  # Some file systems cannot.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


def sync_folder(folder: Path) -> None:
    """Makes the names in a folder survive a power cut."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with contextlib.suppress(OSError):  # Some network file systems cannot.
            os.fsync(descriptor)
    finally:
        os.close(descriptor)
