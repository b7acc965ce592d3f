import contextlib
import signal
import socket
import struct
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import Image

import wobdemo
from tests.support import answers, eventually, require, run
from tests.support.person import AtThePage, preview
from tests.support.x11 import start_display, xdotool
from wobdemo import PointerEvent
from wobdemo.core.screen import TASK_ON_SCREEN
from wobdemo.protocols.rfb.password import response_to
from wobdemo.protocols.rfb.pixels import PixelFormat
from wobdemo.protocols.sockets import Channel
from wobdemo.runtimes.remote.vnc_client import VncClient

SEED = 2
YELLOW = [255, 255, 0]


@pytest.fixture
def record(background, tmp_path):
    def start(*arguments):
        options = "--vnc", "--no-open", "--seed", SEED, "--time-limit", 60, "-o", tmp_path / "r"
        command = background("record", *arguments, *options)
        command.port = int(command.wait_for("vnc://").rpartition(":")[2])
        return command

    return start


@pytest.fixture
def on_its_own_port(record):
    require(not answers(21037), "something else is listening on port 21037")
    return record


def on_screen(node):
    return int(node.centre[0]) + 10, int(node.centre[1]) + 75


def click(viewer, x, y):
    viewer.send(PointerEvent(x, y, 1), PointerEvent(x, y, 0))


def shows_task(viewer):
    return viewer.picture(TASK_ON_SCREEN)[0, 0].tolist() == YELLOW


def test_vncdotool_does_a_task(on_its_own_port, runtime, tmp_path):
    words, dom = preview(runtime, "enter-text", SEED)
    command = on_its_own_port("enter-text", "-n", 1)
    steps = [
        *["capture", tmp_path / "waiting.png", "move", 90, 180, "click", 1, "pause", 1.5],
        *["capture", tmp_path / "task.png", "move", *on_screen(dom.one("#tt")), "click", 1],
        *["type", words.split('"')[1], "move", *on_screen(dom.one("#subbtn")), "click", 1],
    ]
    vncdo = [sys.executable, "-c", "from vncdotool.command import vncdo; vncdo()"]
    subprocess.run([*vncdo, "-s", "127.0.0.1::21037", "-p", "openai", *map(str, steps)], timeout=60)
    command.finish()
    (episode,) = wobdemo.load(tmp_path / "r")
    assert (episode.outcome, episode.source) == ("success", "human")
    seen = np.asarray(Image.open(tmp_path / "task.png").convert("RGB"))
    assert np.array_equal(TASK_ON_SCREEN.of(seen), next(episode.steps())[0])
    assert (seen[75:285, 190:520] == 255).all(axis=2).any(), "no text beside the task"


def test_tigervnc_does_a_task(on_its_own_port, runtime, spawn, tmp_path):
    words, dom = preview(runtime, "enter-text", SEED)
    command = on_its_own_port("enter-text", "-n", 1)
    _, environment = start_display(spawn, "Xvfb", "-screen", 0, "1024x768x24")
    environment.update(VNC_PASSWORD="openai", HOME=str(tmp_path))
    spawn("xtigervncviewer", "-geometry", "+0+0", "127.0.0.1::21037", env=environment)
    window = xdotool(environment, "search", "--sync", "--onlyvisible", "--name", "wobdemo").split()[
        0
    ]
    xdotool(environment, "windowfocus", "--sync", window)

    def press(x, y):
        xdotool(environment, "mousemove", "--window", window, x, y, "sleep", 0.3, "click", 1)

    press(90, 180)
    eventually(lambda: list(tmp_path.glob("r/*/[0-9]*")))
    press(*on_screen(dom.one("#tt")))
    xdotool(environment, "type", "--delay", 60, words.split('"')[1])
    press(*on_screen(dom.one("#subbtn")))
    command.finish()
    assert [episode.outcome for episode in wobdemo.load(tmp_path / "r")] == ["success"]
    assert "1 match" in run("replay", tmp_path / "r").stdout


def shake_hands(port, version, password):
    channel = Channel(socket.create_connection(("127.0.0.1", port), 10))
    assert channel.read(12) == b"RFB 003.008\n"
    channel.write(version)
    if version == b"RFB 003.003\n":
        assert channel.read(4) == b"\0\0\0\2"
    else:
        assert channel.read(2) == b"\1\2"
        channel.write(b"\2")
    channel.write(response_to(channel.read(16), password))
    return channel, int.from_bytes(channel.read(4))


@pytest.mark.browser
def test_protocol_versions_and_pixel_formats(record):
    port = record("click-test", "--vnc-port", 0, "--password", "sésame!!!").port
    for version in (b"RFB 003.003\n", b"RFB 003.007\n", b"RFB 003.008\n", b"RFB 003.889\n"):
        channel, result = shake_hands(port, version, "sésame!!!")
        channel.write(b"\1")
        assert (result, struct.unpack(">HH", channel.read(4))) == (0, (1024, 768))
        channel.read(27)
        mapped = PixelFormat(8, 8, true_colour=False)
        channel.write(bytes(4) + bytes(mapped) + struct.pack(">BBHHHH", 3, 1, 0, 0, 1024, 768))
        assert channel.read(6) == b"\1\0\0\0\1\0", "a colour map comes first"
        channel.close()
    for pixel_format in (PixelFormat(16, 16, True, True, (31, 63, 31), (11, 5, 0)), PixelFormat()):
        with contextlib.closing(
            VncClient("127.0.0.1", port, "sésame!!!", [6], pixel_format)
        ) as viewer:
            eventually(lambda: click(viewer, 500, 500) or shows_task(viewer))


def test_bad_connections_do_not_disturb_a_recording(record, runtime, tmp_path):
    _, dom = preview(runtime, "click-test", SEED)
    command = record("click-test", "-n", 1, "--vnc-port", 0)
    with contextlib.ExitStack() as stack:
        silent = [socket.create_connection(("127.0.0.1", command.port)) for _ in range(40)]
        for connection in silent:
            stack.enter_context(connection)
        viewer = stack.enter_context(
            contextlib.closing(VncClient("127.0.0.1", command.port, "openai"))
        )
        click(viewer, 90, 180)
        eventually(lambda: shows_task(viewer))
        silent[-1].sendall(b"GET / HTTP/1.1\r\n\r\n" * 50)
        wrong, result = shake_hands(command.port, b"RFB 003.008\n", "guess")
        assert (result, wrong.read(18)[4:]) == (1, b"Wrong password")
        babbler, _ = shake_hands(command.port, b"RFB 003.003\n", "openai")
        babbler.write(b"\1" + b"\xfe" * 100)
        stack.callback(wrong.close), stack.callback(babbler.close)
        click(viewer, *on_screen(dom.one("button")))
        assert "1 success" in command.finish()


def test_the_first_to_press_has_control(record, runtime, new_page, tmp_path):
    _, dom = preview(runtime, "click-test", SEED)
    command = record("click-test", "--vnc-port", 0)
    person = AtThePage(new_page(), command.wait_for("http://"))
    with contextlib.closing(VncClient("127.0.0.1", command.port, "openai")) as viewer:
        person.start()
        eventually(lambda: shows_task(viewer))
        click(viewer, 15, 80)
        person.page.wait_for_selector("#watching")
        person.click(dom.one("button"))
        time.sleep(0.3)
        assert "success" not in command.said
        click(viewer, *on_screen(dom.one("button")))
        command.wait_for(": success")
    command.finish(signal=signal.SIGINT)
    pressed = [e for _, e in wobdemo.load(tmp_path / "r")[0].events() if e.buttonmask]
    assert len(pressed) == 2


@pytest.mark.parametrize("command", [["serve", "--host"], ["record", "click-test", "--vnc-host"]])
def test_the_default_password_is_for_loopback_only(command):
    assert "--password" in run(*command, "0.0.0.0", status=2).stderr


@pytest.mark.parametrize("flag", ["--vnc-port", "--port"])
def test_a_busy_port_names_its_flag(flag):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        said = run("record", "click-test", flag, taken.getsockname()[1], status=1).stderr
    assert f"already in use. Choose another with {flag}." in said
