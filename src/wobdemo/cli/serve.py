from __future__ import annotations

import contextlib

import click

from wobdemo.cli import options
from wobdemo.cli.printing import out, say
from wobdemo.core.signals import on_interrupt


@click.command("serve")
@click.argument("env", required=False)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option("--vnc-port", type=options.PORT, default=5900, show_default=True)
@click.option("--rewarder-port", type=options.PORT, help="[default: the VNC port + 10000]")
@options.password
@click.option(
    "--allow-default-password", is_flag=True, help="Even beyond loopback, as inside a container."
)
def command(
    env: str | None,
    host: str,
    vnc_port: int,
    rewarder_port: int | None,
    password: str,
    allow_default_password: bool,
) -> None:
    """Be a world-of-bits runtime for Universe clients.

    It runs ENV, if given, until a client's reset chooses another task.
    """
    from wobdemo.core import tasks
    from wobdemo.core.episode_info import EpisodeSetup
    from wobdemo.runtimes.browser.runtime import BrowserRuntime
    from wobdemo.runtimes.remote.address import Address
    from wobdemo.servers.vnc.server import VncServer, check_exposure
    from wobdemo.servers.world_of_bits.clients import RewarderServer
    from wobdemo.servers.world_of_bits.host import Host
    from wobdemo.sessions.live.display import LiveDisplay

    check_exposure(host, password, allow_default_password)
    task = tasks.resolve(env) if env else None
    if rewarder_port is None:
        rewarder_port = vnc_port and vnc_port + 10000
        if rewarder_port > 65535:
            raise click.UsageError(f"There is no port {rewarder_port}. Give --rewarder-port.")
    with contextlib.ExitStack() as stack:
        runtime, stage = stack.enter_context(contextlib.closing(BrowserRuntime())), LiveDisplay()
        runtime.begin(task or tasks.by_name("click-test"), EpisodeSetup(0))  # Shows that it works.
        episodes = Host(runtime, stage, task, say)
        vnc = VncServer(stage, host, vnc_port, password)
        stack.callback(vnc.close)
        rewarder = RewarderServer(host, rewarder_port, password, episodes.hear)
        stack.callback(rewarder.close)
        with on_interrupt(lambda *_: episodes.stop()):
            out(str(Address(host, vnc.port, rewarder.port)))
            say("Serving. Stop with Ctrl+C.")
            episodes.run()
