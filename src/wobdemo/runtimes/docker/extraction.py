"""Brings /app into a folder: all of it, or on any failure none of it."""

from __future__ import annotations

import contextlib
import filecmp
import os
import tarfile
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING

from wobdemo.core.errors import WobdemoError, cause_of
from wobdemo.runtimes.docker.engine import created
from wobdemo.runtimes.docker.patches import Report, patch_tree
from wobdemo.runtimes.docker.unpacking import unpack

if TYPE_CHECKING:
    from docker import DockerClient


@dataclass(frozen=True)
class Extracted:
    changed: bool
    left_out: list[str]
    reports: list[Report]


def extract_app(
    client: DockerClient, image: str, dest: Path, patch: bool, force: bool
) -> Extracted:
    new_folders = [folder for folder in (dest, *dest.parents) if not os.path.lexists(folder)]
    try:
        dest.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(".part", ".wobdemo-", dest) as work:
            fresh = Path(work, "app")
            fresh.mkdir()
            with _download(client, image, work) as stream:
                left_out = unpack(stream, fresh)
            reports = patch_tree(fresh) if patch else []
            moves = list(_differences(fresh, dest))
            _check_conflicts(moves, dest, force)
            _move_all(moves, Path(work))
            new_folders = []
    except (OSError, tarfile.TarError) as error:
        raise WobdemoError(
            f"{dest}: /app cannot be copied there: {cause_of(error)}. Nothing was changed;"
            " check the folder and its free space."
        ) from None
    finally:
        for folder in new_folders:
            with contextlib.suppress(OSError):
                folder.rmdir()
    if patch and not moves:  # A second run: tell how the user's files stand.
        reports = patch_tree(dest, write=False)
    return Extracted(bool(moves), left_out, reports)


@contextlib.contextmanager
def _download(client: DockerClient, image: str, folder: str) -> Iterator[IO[bytes]]:
    import docker

    with tempfile.TemporaryFile(dir=folder) as spool:
        # It is never started, but Docker wants a command. "/." follows /app if that is a link.
        with created(client, image, command=["none"]) as container:
            try:
                spool.writelines(container.get_archive("/app/.")[0])
            except docker.errors.NotFound:
                raise WobdemoError(
                    f"{image} has no /app. Name the world-of-bits image with --image."
                ) from None
        spool.seek(0)
        yield spool


def _differences(new: Path, old: Path) -> Iterator[tuple[Path, Path]]:
    for source in sorted(new.iterdir()):
        target = old / source.name
        if source.is_symlink() or target.is_symlink():
            if (
                not (source.is_symlink() and target.is_symlink())
                or source.readlink() != target.readlink()
            ):
                yield source, target
        elif source.is_dir() and target.is_dir():
            yield from _differences(source, target)
        elif not (source.is_file() and target.is_file() and filecmp.cmp(source, target, False)):
            yield source, target


def _check_conflicts(moves: list[tuple[Path, Path]], dest: Path, force: bool) -> None:
    taken = [str(target.relative_to(dest)) for _, target in moves if os.path.lexists(target)]
    if taken and not force:
        more = f" and {len(taken) - 3} more" if len(taken) > 3 else ""
        raise WobdemoError(
            f"{dest} already holds another {', '.join(taken[:3])}{more}. Nothing was changed."
            " Use --force to overwrite, --patch-only to patch what is there, or another folder."
        )


def _move_all(moves: list[tuple[Path, Path]], attic: Path) -> None:
    with contextlib.ExitStack() as undo:
        for number, (source, target) in enumerate(moves):
            if os.path.lexists(target):
                undo.callback(target.rename(attic / str(number)).rename, target)
            undo.callback(source.rename(target).rename, source)
        undo.pop_all()
