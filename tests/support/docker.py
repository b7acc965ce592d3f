"""Images made on the spot, since no registry can be counted on."""

import contextlib
import http.server
import io
import json
import re
import secrets
import subprocess
import tarfile
import threading
from pathlib import Path

from click.testing import CliRunner

from tests.support import require
from wobdemo import WobdemoError
from wobdemo.cli import main
from wobdemo.runtimes.docker.engine import connected


@contextlib.contextmanager
def engine():
    with contextlib.ExitStack() as stack:
        try:
            client = stack.enter_context(connected())
        except WobdemoError as error:
            require(False, str(error))
        yield client


def containers_of(client, image, **filters):
    """Tests find containers only by an image of their own, so they never touch anyone else's."""
    filters = {"ancestor": image, **filters}
    return client.containers.list(all=True, filters=filters, ignore_removed=True)


def unique_name(repository="wobdemo-test"):
    return f"{repository}:test-{secrets.token_hex(4)}"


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
def imported(client, members, *changes, repository="wobdemo-test"):
    """The name of a new image. The block must leave no container of it behind."""
    name = unique_name(repository)
    client.api.import_image_from_data(tar_of(members), *name.rsplit(":", 1), list(changes))
    try:
        yield name
    finally:
        left_behind = containers_of(client, name)
        for container in left_behind:
            container.remove(force=True)
        client.images.remove(name, force=True)
    assert not left_behind


@contextlib.contextmanager
def mock_daemon(monkeypatch, respond):
    """A daemon for faults that a real one cannot be made to show.

    `respond` takes a request's method and path, and returns a status and a JSON body. For None,
    the response begins and then stalls.
    """
    finished = threading.Event()

    class Handler(http.server.BaseHTTPRequestHandler):
        def answer(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            is_version = self.path.endswith("/version")
            reply = (
                (200, {"ApiVersion": "1.45"}) if is_version else respond(self.command, self.path)
            )
            self.send_response(reply[0] if reply else 200)
            self.end_headers()
            if reply:
                self.wfile.write(json.dumps(reply[1]).encode())
            else:
                finished.wait()

        do_GET = do_POST = do_DELETE = answer

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as daemon:
        threading.Thread(target=daemon.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("DOCKER_HOST", f"tcp://127.0.0.1:{daemon.server_port}")
        try:
            yield
        finally:
            finished.set()
            daemon.shutdown()


def invoke(*arguments, status=0):
    """Runs a command in this process, which is much quicker than `run`."""
    done = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done
