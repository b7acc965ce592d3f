"""Real X servers, for VNC software that we did not write."""

import os
import subprocess

from tests.support import answers, eventually, free_port, require_program


def start_display(spawn, program, *arguments):
    """The environment in which programs show on the new server."""
    server = spawn(program, "-displayfd", 1, *arguments, stdout=subprocess.PIPE)
    return server, {**os.environ, "DISPLAY": f":{int(server.stdout.readline())}"}


def start_xvnc(spawn):
    port = free_port()
    options = "-geometry 1024x768 -depth 24 -SecurityTypes None -localhost -AlwaysShared -noreset"
    server, environment = start_display(spawn, "Xtigervnc", *options.split(), "-rfbport", port)
    eventually(lambda: answers(port))
    return server, environment, port


def xdotool(environment, *arguments):
    command = [require_program("xdotool"), *map(str, arguments)]
    return subprocess.check_output(command, env=environment, text=True, timeout=30)
