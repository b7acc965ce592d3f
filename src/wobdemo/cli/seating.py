"""Opens the places at which a person can sit."""

from __future__ import annotations

import contextlib
import os
import sys
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING

from wobdemo.cli.reporting import count, out, say
from wobdemo.errors import WobdemoError
from wobdemo.plan import Plan

if TYPE_CHECKING:
    from wobdemo.cli.record_run import Request
    from wobdemo.demonstrators.person import Person


def offer_page(url: str, no_open: bool) -> None:
    out(url)
    # Without a display, webbrowser would take over the terminal with a text browser.
    can_show = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & {*os.environ}
    if can_show and not no_open:
        import webbrowser

        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()


@contextlib.contextmanager
def seat_person(request: Request, plan: Plan) -> Iterator[Person]:
    from wobdemo.demonstrators.person import Person
    from wobdemo.demonstrators.stage import Stage
    from wobdemo.demonstrators.web.server import RecorderPage

    stage = Stage()
    person = Person(stage)
    with contextlib.ExitStack() as seats:
        page = seats.enter_context(contextlib.closing(RecorderPage(stage, request.port)))
        say("Do the tasks on this page. Finish there, or with Ctrl+C here.")
        offer_page(page.url, request.no_open)
        notice = "The recorder has stopped; see its terminal. Finished episodes are saved."
        try:
            yield person
            notice = f"{count(len(plan.kept), 'episode')} saved. You can close this window."
        except WobdemoError as error:
            notice = str(error)
            raise
        finally:
            person.publish_progress(plan)
            stage.publish(phase="finished", frame=None, notice=notice)
