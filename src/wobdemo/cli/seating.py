"""Opens the places at which a person can sit."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING

from wobdemo.cli.reporting import count, offer_page, out, say
from wobdemo.demonstrators.person import Person
from wobdemo.demonstrators.stage import Stage
from wobdemo.demonstrators.vnc.server import VncServer, check_exposure
from wobdemo.demonstrators.web.server import RecorderPage
from wobdemo.errors import WobdemoError
from wobdemo.recording.plan import Plan
from wobdemo.rfb.password import DEFAULT_PASSWORD

if TYPE_CHECKING:
    from wobdemo.cli.record_run import Request


VNC_PORT = 21037


class Seating:
    def __init__(self, request: Request, plan: Plan) -> None:
        self._request, self._plan = request, plan
        self._stage = Stage()
        self._person = Person(self._stage)
        self._vnc_address = None
        with contextlib.ExitStack() as servers:
            if request.with_vnc:
                host = "127.0.0.1" if request.vnc_host is None else request.vnc_host
                check_exposure(host, request.password)
                port = VNC_PORT if request.vnc_port is None else request.vnc_port
                vnc = VncServer(self._stage, host, port, request.password)
                servers.callback(vnc.close)
                self._vnc_address = f"vnc://{host.replace('127.0.0.1', 'localhost')}:{vnc.port}"
            self._page = RecorderPage(self._stage, request.port)
            servers.callback(self._page.close)
            self._servers = servers.pop_all()

    def invite(self) -> Person:
        say("Do the tasks on this page. Finish there, or with Ctrl+C here.")
        offer_page(self._page.url, self._request.no_open)
        if self._vnc_address:
            default = self._request.password == DEFAULT_PASSWORD
            password = f"the password {DEFAULT_PASSWORD}" if default else "your password"
            say(f"Or in a VNC viewer, with {password}:")
            out(self._vnc_address)
        return self._person

    def __enter__(self) -> Seating:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        notice = f"{count(self._plan.kept, 'episode')} saved. You can close this window."
        if isinstance(error, WobdemoError):
            notice = str(error)
        with self._servers:
            self._person.publish_progress(self._plan)
            self._stage.publish(phase="finished", frame=None, notice=notice)
