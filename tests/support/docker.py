"""Images made on the spot, since no registry can be counted on."""

import contextlib
import io
import re
import subprocess
import tarfile
from pathlib import Path

from tests.support import require
from wobdemo import WobdemoError
from wobdemo.runtimes.docker.engine import OWNER_LABEL, connected


@contextlib.contextmanager
def engine():
    with contextlib.ExitStack() as stack:
        try:
            client = stack.enter_context(connected())
        except WobdemoError as error:
            require(False, str(error))
        yield client


def our_containers(client):
    return client.containers.list(all=True, filters={"label": OWNER_LABEL}, ignore_removed=True)


def tar_of(members):
    """Each value is a file's bytes, or a link as (its tar type, its target)."""
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.mode = 0o755
            if isinstance(content, tuple):
                (member.type, member.linkname), content = content, b""
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return data.getvalue()


def with_shell():
    """This machine's sh and sleep with their libraries: enough for a container that runs."""
    programs = ["/bin/sh", "/bin/sleep"]
    libraries = re.findall(r"(/\S+) \(", subprocess.check_output(["ldd", *programs], text=True))
    return {path[1:]: Path(path).read_bytes() for path in {*programs, *libraries}}


@contextlib.contextmanager
def imported(client, name, members, *changes):
    repository, _, tag = name.rpartition(":")
    client.api.import_image_from_data(tar_of(members), repository, tag, list(changes))
    try:
        yield name
    finally:
        if client.images.list(name):
            client.images.remove(name, force=True)
