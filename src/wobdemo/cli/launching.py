"""Starts the runtime that `record`'s options ask for."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import TYPE_CHECKING

from wobdemo.cli.printing import say
from wobdemo.core.episode_info import EpisodeSetup
from wobdemo.core.errors import UsageError, WobdemoError
from wobdemo.core.tasks import Task
from wobdemo.runtimes import Runtime

if TYPE_CHECKING:
    from wobdemo.cli.record_run import Request
    from wobdemo.runtimes.remote.runtime import RemoteRuntime


def launch(stack: contextlib.ExitStack, request: Request, tasks: Sequence[Task]) -> Runtime:
    if not (request.remote or request.in_docker):
        return _embedded(stack, tasks)
    if request.remote and request.in_docker:
        raise UsageError("--remote names a runtime that is running, so --docker cannot go with it.")
    for task in tasks:
        if not task.built_in:
            raise UsageError(f"{task.page}: only the embedded runtime can open your own page.")
    from wobdemo.runtimes.remote.address import Address
    from wobdemo.runtimes.remote.runtime import RemoteRuntime

    if request.remote:
        runtime = RemoteRuntime(
            Address.parse(request.remote), request.runtime_password, request.fps
        )
        stack.callback(runtime.close)
    else:
        runtime = _in_container(stack, request)
    runtime.choose(tasks[0])
    if runtime.starts_episodes_itself:
        _check_fit_for_old_runtime(request)
    return runtime


def _embedded(stack: contextlib.ExitStack, tasks: Sequence[Task]) -> Runtime:
    from wobdemo.runtimes.browser.runtime import BrowserRuntime

    runtime = stack.enter_context(contextlib.closing(BrowserRuntime()))
    # A browser or a page that does not work must show before the person sits down.
    for task in [task for task in tasks if not task.built_in] or tasks[:1]:
        runtime.begin(task, EpisodeSetup(0))
    return runtime


def _in_container(stack: contextlib.ExitStack, request: Request) -> RemoteRuntime:
    from wobdemo.cli.docker_steps import provide_image
    from wobdemo.runtimes.docker.container import container_runtime
    from wobdemo.runtimes.docker.engine import ORIGINAL_IMAGE, connected, is_original

    image = request.image or ORIGINAL_IMAGE
    privileged = is_original(image) if request.privileged is None else request.privileged
    client = stack.enter_context(connected())
    provide_image(client, image)
    if privileged:
        say(
            f"{image} will run privileged, with full access to this machine."
            " --no-privileged forbids it."
        )
    say(f"Starting {image}")
    password = request.runtime_password
    return stack.enter_context(container_runtime(client, image, privileged, password, request.fps))


def _check_fit_for_old_runtime(request: Request) -> None:
    if request.agent == "scripted":
        raise WobdemoError(
            "Scripted solvers read the DOM, and this runtime does not send it. Use the embedded"
            " runtime, `wobdemo serve`, or the image that `make image` builds."
        )
    say(
        "Note: this runtime sends no seed, raw reward or DOM, so its episodes cannot be replayed."
        " It ignores --seed, --time-limit and --data-mode."
    )
