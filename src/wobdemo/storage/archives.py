"""The members of tar and zip archives. Nothing is ever unpacked to disk."""

from __future__ import annotations

import os
import posixpath
import struct
from collections.abc import Iterator

from wobdemo.core.errors import WobdemoError, cause_of, warn
from wobdemo.storage.inflating import Deflated, WrongChecksum
from wobdemo.storage.source_file import SourceFile

SUFFIXES = (".tgz", ".tar.gz", ".tar", ".zip")
_UNKNOWN_SIZE = 1 << 62
_ZIP_STARTS, _GZIP_START = (b"PK\3\4", b"PK\5\6"), b"\x1f\x8b"


def members(path: str) -> dict[str, SourceFile]:
    """The regular files, by their names inside. Links are left out, so that a file counts once.

    Raises:
        WobdemoError: If the archive is damaged before its first member, or fails gzip's checksum.
            Other damage gives a warning, and the members before it.
    """
    found: dict[str, SourceFile] = {}
    try:
        with open(path, "rb") as file:
            magic, modified_ns = file.read(4), os.fstat(file.fileno()).st_mtime_ns
        # By content, since browsers sometimes unzip a .tar.gz and keep its name.
        entries = _zip(path) if magic in _ZIP_STARTS else _tar(path, magic.startswith(_GZIP_START))
        for member in entries:
            name = posixpath.normpath(member.name.replace("\\", "/")).lstrip("/")
            found[name] = member._replace(name=f"{path}!{name}", modified_ns=modified_ns)
    except Exception as error:  # On damage, tarfile and zipfile raise errors of every kind.
        message = f"{path}: the archive cannot be read to its end: {cause_of(error)}."
        if not found or isinstance(error, WrongChecksum):
            raise WobdemoError(f"{message} Get a whole copy, or unpack it yourself.") from None
        warn(f"{message} Only what comes before that is read; get a whole copy for the rest.")
    return found


def _tar(path: str, gzipped: bool) -> Iterator[SourceFile]:
    import tarfile

    status = os.stat(path)
    container = Deflated(path, status.st_mtime_ns, 0, status.st_size) if gzipped else path
    whole = SourceFile(path, container, 0, _UNKNOWN_SIZE)
    with whole.open() as file, tarfile.open(fileobj=file, mode="r:") as archive:
        for member in archive:
            if member.isreg() and not member.issparse():
                yield SourceFile(member.name, container, member.offset_data, member.size)
        # tarfile takes a cut or damaged header for the end, which is really a block of zeros.
        file.seek(archive.offset)
        if file.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
            raise tarfile.ReadError("it is cut short or damaged")
        file.read(2 * tarfile.RECORDSIZE)  # gzip's checksum comes after the padding.


def _zip(path: str) -> Iterator[SourceFile]:
    import zipfile

    modified_ns = os.stat(path).st_mtime_ns
    with open(path, "rb") as file, zipfile.ZipFile(file) as archive:
        for member in archive.infolist():
            if not member.filename:
                raise zipfile.BadZipFile("a member has no name")
            if member.is_dir() or member.external_attr >> 28 == 0o12:  # A symbolic link.
                continue
            if member.flag_bits & 1:
                raise zipfile.BadZipFile(f"{member.filename} is encrypted")
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise zipfile.BadZipFile(f"{member.filename} is not compressed with Deflate")
            archive.open(member).close()  # This compares the member's header with the directory.
            file.seek(member.header_offset + 26)
            offset = member.header_offset + 30 + sum(struct.unpack("<HH", file.read(4)))
            size, crc = member.file_size, member.CRC
            if member.compress_type == zipfile.ZIP_STORED:
                yield SourceFile(member.filename, path, offset, size, crc=crc)
            else:
                stream = Deflated(path, modified_ns, offset, member.compress_size, crc, size)
                yield SourceFile(member.filename, stream, 0, size)
