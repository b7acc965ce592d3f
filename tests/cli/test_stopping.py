"""Every command ends when it is asked to, whatever it is doing and whoever is connected."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from urllib.parse import urlsplit

import psutil
import pytest
from websockets.client import ClientProtocol
from websockets.frames import Frame, Opcode
from websockets.uri import parse_uri

from tests.support import WOBDEMO, eventually, record_scripted
from tests.support.processes import alive, browser_processes
from wobdemo.protocols import rewarder
from wobdemo.runtimes.remote.address import Address


@pytest.fixture(scope="module")
def long_work(tmp_path_factory):
    folder = tmp_path_factory.mktemp("long")
    record_scripted("click-test", 1, folder / "one")
    for number in range(600):
        shutil.copytree(folder / "one", folder / str(number))
    return folder


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("ls @", 1), ("render @ --scale 4", 1), ("export @ -o out --level frames", 1),
        ("replay @", 1), ("replay @ -j 2", 1), ("replay @ --watch --no-open", 1), ("doctor", 1),
        ("view @ --no-open", 0), ("serve --vnc-port 0", 0), ("record click-test --no-open", 0),
    ],
)  # fmt: skip
@pytest.mark.browser
def test_ctrl_c_in_every_command(background, long_work, tmp_path, arguments, status):
    command = background(
        *arguments.replace("@", str(long_work)).split(), cwd=tmp_path, start_new_session=True
    )
    eventually(lambda: command.out.read_text() or list(tmp_path.iterdir()))
    if status == 0:
        time.sleep(0.3)
    family = browser_processes(command.process.pid)
    os.killpg(command.process.pid, signal.SIGINT)
    command.finish(status)
    assert not list(tmp_path.iterdir())
    eventually(lambda: not alive(family))


def test_ctrl_c_in_extract_app(background, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        daemon = {"DOCKER_HOST": f"tcp://127.0.0.1:{mute.getsockname()[1]}"}
        command = background("extract-app", cwd=tmp_path, env={**os.environ, **daemon})
        with mute.accept()[0]:
            command.finish(1, signal.SIGINT)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("arguments", ["tasks", "ls @ --json", "replay @", "doctor"])
@pytest.mark.browser
def test_a_closed_pipe_ends_quietly(long_work, arguments):
    command = [*WOBDEMO, *arguments.replace("@", str(long_work)).split()]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize("arguments", ["serve --vnc-port 0", "record click-test --no-open"])
@pytest.mark.browser
def test_a_kill_that_comes_after_a_wait_has_run_out(background, arguments):
    """As with Ctrl+Z and then `kill %1`, or by chance on a busy machine."""
    command = background(*arguments.split())
    command.wait_for("://")
    time.sleep(0.5)
    command.process.send_signal(signal.SIGSTOP)
    time.sleep(0.2)
    command.process.terminate()
    command.finish(signal=signal.SIGCONT)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets kill() name a thread")
@pytest.mark.parametrize(
    "arguments", ["view @/one --no-open", "serve --vnc-port 0", "record click-test --no-open"]
)
@pytest.mark.browser
def test_ctrl_c_that_the_kernel_hands_to_another_thread(background, long_work, arguments):
    command = background(*arguments.replace("@", str(long_work)).split())
    command.wait_for("://")
    time.sleep(0.5)
    *_, newest = psutil.Process(command.process.pid).threads()
    assert newest.id != command.process.pid
    os.kill(newest.id, signal.SIGINT)
    command.finish()


@pytest.mark.parametrize("arguments", ["serve --vnc-port 0", "record click-test --no-open"])
@pytest.mark.browser
def test_a_silent_connection_is_not_waited_for(background, arguments):
    command = background(*arguments.split())
    address = command.wait_for("://")
    port = urlsplit(address).port if "http" in address else Address.parse(address).rewarder_port
    with socket.create_connection(("127.0.0.1", port)):
        time.sleep(0.3)
        command.process.terminate()
        assert command.process.wait(8) == 0  # Left alone, the handshake would time out after 10 s.


def test_a_client_that_has_stopped_reading_is_not_waited_for(served):
    port = Address.parse(served.address).rewarder_port
    client = ClientProtocol(parse_uri(f"ws://127.0.0.1:{port}"))
    request = client.connect()
    request.headers["authorization"] = rewarder.authorization("openai")
    # A reply repeats the id, so these overfill every buffer on the way back.
    _, ping = rewarder.encode("v0.control.ping", {}, message_id="x" * 500_000)
    with socket.create_connection(("127.0.0.1", port), timeout=30) as connection:
        connection.sendall(request.serialize())
        assert connection.recv(4096).startswith(b"HTTP/1.1 101")
        connection.settimeout(2)
        with pytest.raises(TimeoutError):
            connection.sendall(Frame(Opcode.TEXT, ping.encode()).serialize(mask=True) * 200)
        served.finish(signal=signal.SIGTERM)
