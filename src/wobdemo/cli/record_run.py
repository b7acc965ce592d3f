"""Puts a recording session together from `record`'s options, and tells how it goes."""

from __future__ import annotations

import contextlib
import shlex
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from wobdemo.cli import render
from wobdemo.cli.launching import launch
from wobdemo.cli.printing import offer_page, out, say
from wobdemo.core import tasks
from wobdemo.core.episode_info import EpisodeSetup
from wobdemo.core.errors import UsageError
from wobdemo.core.signals import on_interrupt
from wobdemo.core.wording import count
from wobdemo.outputs.video import ffmpeg
from wobdemo.outputs.video.render import Style
from wobdemo.protocols.rfb.password import DEFAULT_PASSWORD
from wobdemo.protocols.rfb.wire import Encoding
from wobdemo.servers.frontend import Frontend, VncOptions
from wobdemo.sessions.agents import resolve_agent
from wobdemo.sessions.plan import Plan, random_seed
from wobdemo.sessions.recorder import Recorder, SavedEpisode, check_destination
from wobdemo.sessions.session import AgentDemonstrator, Demonstrator, Session
from wobdemo.storage.loading import iterate


@dataclass(frozen=True)
class Request:
    envs: tuple[str, ...]
    fps: float
    output: Path
    episodes: int | None
    duration: float | None
    quota: int | None
    seed: int | None
    time_limit: float | None
    data_mode: str
    demonstrator: str | None
    agent: str | None
    real_time: bool
    encoding: str
    video: Path | None
    no_open: bool
    port: int
    vnc: bool
    vnc_port: int | None
    vnc_host: str | None
    password: str
    docker: bool
    image: str | None
    privileged: bool | None
    remote: str | None
    remote_password: str | None

    @property
    def in_docker(self) -> bool:
        return self.docker or self.image is not None

    @property
    def with_vnc(self) -> bool:
        return self.vnc or self.in_docker or (self.vnc_port, self.vnc_host) != (None, None)

    @property
    def runtime_password(self) -> str:
        """Without one of its own, --password serves, unless that is meant for viewers."""
        return self.remote_password or (DEFAULT_PASSWORD if self.with_vnc else self.password)


def run(request: Request) -> None:
    chosen = [tasks.resolve(name) for name in request.envs]
    agent = _agent(request, chosen)
    if request.video:
        ffmpeg.check_name(request.video)
    output = request.output.expanduser().absolute()
    check_destination(output)
    plan = _plan(request, chosen, output)
    if plan.finished:
        out(f"{output} already holds {count(request.quota or 0, 'success')} of each task.")
        return
    if output.resolve().is_relative_to(Path("/tmp").resolve()):
        say("Note: /tmp is often wiped. To keep recordings, move them, or use --output.")
    name = request.demonstrator or request.agent
    encoding = Encoding[request.encoding.upper()]
    recorder = Recorder(output, agent.source if agent else "human", name, request.fps, encoding)
    try:
        with contextlib.ExitStack() as stack:
            # Ports first: a busy one must not come to light after a long pull.
            port = 21037 if request.vnc_port is None else request.vnc_port
            host = "127.0.0.1" if request.vnc_host is None else request.vnc_host
            vnc = VncOptions(host, port, request.password) if request.with_vnc else None
            frontend = None if agent else stack.enter_context(Frontend(plan, request.port, vnc))
            runtime = launch(stack, request, chosen)
            demonstrator = frontend.person if frontend else agent
            if frontend:
                say("Do the tasks on this page. Finish there, or with Ctrl+C here.")
                offer_page(frontend.page_url, request.no_open)
            if frontend and frontend.vnc_address:
                default = request.password == DEFAULT_PASSWORD
                password = f"the password {DEFAULT_PASSWORD}" if default else "your password"
                say(f"Or in a VNC viewer, with {password}:")
                out(frontend.vnc_address)
            assert demonstrator
            session = Session(runtime, demonstrator, recorder, plan, request.duration, _report)
            with on_interrupt(lambda *_: _interrupt(session)):
                session.run()
    finally:
        if plan.results:
            _print_totals(plan, output)
    if not plan.results:
        out("Nothing was recorded.")
    elif request.video and (episodes := list(iterate(recorder.folders))):
        render.write(episodes, request.video, Style(fps=request.fps))


def _agent(request: Request, chosen: list[tasks.Task]) -> Demonstrator | None:
    if request.agent is None:
        return None
    if request.vnc:
        raise UsageError("--vnc is for a person, so it cannot go with --agent. Give one of them.")
    agent = resolve_agent(request.agent)
    for task in chosen:
        agent.check(task)
    return AgentDemonstrator(agent, request.real_time)


def _plan(request: Request, chosen: list[tasks.Task], output: Path) -> Plan:
    seed = random_seed() if request.seed is None else request.seed
    limit_ms = round(request.time_limit * 1000) if request.time_limit else None
    earlier = iterate([output], may_be_empty=True) if request.quota else ()
    setup = EpisodeSetup(seed, request.data_mode, limit_ms)
    return Plan(chosen, setup, request.episodes, request.quota, earlier)


def _interrupt(session: Session) -> None:
    if session.stopping:  # The second Ctrl+C does not wait.
        raise KeyboardInterrupt
    session.stop()


def _report(news: SavedEpisode | str) -> None:
    if isinstance(news, str):
        return say(news)
    reward = "" if news.reward is None else f", reward {news.reward:.2f}"
    seed = "" if news.seed is None else f" seed {news.seed}"
    say(f"{news.task}{seed}: {news.outcome if news.complete else 'incomplete'}{reward}")


def _print_totals(plan: Plan, output: Path) -> None:
    states = Counter(
        "discarded" if one.discarded else one.outcome if one.complete else "incomplete"
        for one in plan.results
    )
    parts = ", ".join(f"{number} {state}" for state, number in states.most_common())
    out(f"Recorded {count(len(plan.results), 'episode')} in {output}: {parts}.")
    out(f"To see them: wobdemo render {shlex.quote(str(output))}")
