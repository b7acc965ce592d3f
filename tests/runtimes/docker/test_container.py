import http.server
import json
import os
import signal
import socket
import threading

import pytest
from click.testing import CliRunner

from tests.support import answers, bound_by_permissions, eventually, free_port, json_lines, run
from tests.support.docker import engine, imported, our_containers, with_shell
from wobdemo import WobdemoError
from wobdemo.cli import main
from wobdemo.runtimes.docker import pulling

RECORD = "record", "click-test", "--no-open", "--vnc-port", 0, "--image"
SLEEPS = 'CMD ["/bin/sleep", "200"]'


@pytest.fixture
def client():
    with engine() as docker:
        before = our_containers(docker)
        yield docker
        assert our_containers(docker) == before


def running(client, image):
    return eventually(lambda: client.containers.list(filters={"ancestor": image}))[0]


@pytest.fixture
def registry(spawn, tmp_path):
    port = free_port()
    storage = {"filesystem": {"rootdirectory": str(tmp_path / "registry")}}
    config = {"version": "0.1", "storage": storage, "http": {"addr": f"127.0.0.1:{port}"}}
    (tmp_path / "registry.yml").write_text(json.dumps(config))
    spawn("docker-registry", "serve", tmp_path / "registry.yml")
    eventually(lambda: answers(port))
    return f"127.0.0.1:{port}"


def publish(client, name):
    with imported(client, name, {"app/file": os.urandom(1 << 20)}):
        assert "error" not in client.images.push(name)


def test_a_missing_image_is_pulled(client, registry, tmp_path):
    publish(client, f"{registry}/wob:latest")
    done = run("extract-app", tmp_path / "app", "--no-patch", "--image", f"{registry}/wob")
    client.images.remove(f"{registry}/wob:latest")
    assert f"Pulling {registry}/wob:latest" in done.stderr
    assert (tmp_path / "app" / "file").stat().st_size == 1 << 20


def test_no_such_image(client, registry):
    said = run(*RECORD, f"{registry}/nothing", status=1).stderr
    assert "There is no image" in said
    assert "make image" in said


def test_an_error_inside_the_pull_stream(client, registry, tmp_path):
    publish(client, f"{registry}/wob:1")
    layer = max(tmp_path.glob("registry/**/data"), key=lambda path: path.stat().st_size)
    layer.write_bytes(bytes(layer.stat().st_size))
    assert "broke off" in run(*RECORD, f"{registry}/wob:1", status=1).stderr


def test_a_stalled_pull(client, monkeypatch):
    monkeypatch.setattr(pulling, "STALL_SECONDS", 1)
    with (
        socket.create_server(("127.0.0.1", 0)) as mute,
        pytest.raises(WobdemoError, match="stalled"),
    ):
        pulling.pull(client, f"127.0.0.1:{mute.getsockname()[1]}/wob", print)


def test_a_schema_1_image(monkeypatch):
    """Only Docker 26 and later refuse one, so a mock says what they say."""

    class NewDaemon(http.server.BaseHTTPRequestHandler):
        def answer(self, status, **body):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def do_GET(self):
            self.answer(
                200 if "version" in self.path else 404, ApiVersion="1.45", message="No such image"
            )

        def do_POST(self):
            self.answer(200, error="Docker Image manifest version 2, schema 1 support is disabled")

    with http.server.HTTPServer(("127.0.0.1", 0), NewDaemon) as daemon:
        threading.Thread(target=daemon.serve_forever, daemon=True).start()
        monkeypatch.setenv("DOCKER_HOST", f"tcp://127.0.0.1:{daemon.server_port}")
        said = run(*RECORD[:-1], "--docker", status=1).stderr
        daemon.shutdown()
    assert "world-of-bits:0.20.0 is in the old schema 1 format" in said


@pytest.mark.browser
def test_no_daemon_and_no_permission(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)  # A socket's path must be short.
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/d")
    assert "No Docker daemon" in run(*RECORD, "any", status=1).stderr
    assert {row["status"] for row in json_lines("doctor")} == {"ok", "optional"}
    with socket.socket(socket.AF_UNIX) as closed:
        closed.bind("d")
        os.chmod("d", 0)
        said = run(*RECORD, "any", status=1, prefix=bound_by_permissions()).stderr
    assert "denies you permission" in said
    assert "embedded runtime" in said


def test_a_container_that_dies_shows_its_log(client):
    dies = 'CMD ["/bin/sh", "-c", "echo no display; exit 3"]'
    with imported(client, "wobdemo-test:dies", with_shell(), dies) as image:
        said = run(*RECORD, image, status=1).stderr
    assert "exit code 3" in said
    assert "\n  no display" in said


def test_a_container_that_cannot_start_is_removed(client):
    with imported(client, "wobdemo-test:empty", {"a": b""}) as image:
        assert "Docker refuses" in run(*RECORD, image, status=1).stderr


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_ports_are_on_loopback_and_a_signal_removes_it(client, background, ending):
    with imported(client, "wobdemo-test:idle", with_shell(), SLEEPS) as image:
        command = background(*RECORD, image)
        ports = running(client, image).ports.values()
        assert [bound["HostIp"] for port in ports for bound in port] == ["127.0.0.1"] * 2
        command.finish(status=1, signal=ending)


@pytest.mark.parametrize(
    ("name", "flags", "privileged"),
    [
        ("quay.io/openai/universe.world-of-bits:test", [], True),
        ("shmuma/miniwob:test", [], True),
        ("shmuma/miniwob:test", ["--no-privileged"], False),
        ("shmuma/miniwob-like:test", [], False),
    ],
)
def test_only_the_old_images_are_privileged(client, monkeypatch, name, flags, privileged):
    """The container is really made, but never started: a test should not run anything so."""
    made = []

    def stop_short(container):
        made.append(container.attrs["HostConfig"]["Privileged"])
        raise KeyboardInterrupt

    monkeypatch.setattr("docker.models.containers.Container.start", stop_short)
    with imported(client, name, {"a": b""}, SLEEPS):
        said = CliRunner().invoke(main, [*map(str, RECORD), name, *flags]).stderr
    assert made == [privileged]
    assert ("will run privileged" in said) == privileged


@pytest.mark.browser
def test_doctor_finds_a_container_left_by_a_kill(client, background):
    with imported(client, "wobdemo-test:idle", with_shell(), SLEEPS) as image:
        command = background(*RECORD, image)
        container = running(client, image)
        try:
            assert container.name not in run("doctor").stdout
            command.finish(-signal.SIGKILL, signal.SIGKILL)
            assert f"docker rm --force {container.name}" in run("doctor").stdout
        finally:
            container.remove(force=True)
