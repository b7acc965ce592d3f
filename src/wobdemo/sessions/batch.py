"""What a worker does for `record_in_parallel`: records one batch of turns into a draft folder."""

from __future__ import annotations

import contextlib
import functools
import logging
import logging.handlers
import secrets
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from wobdemo.core.errors import RuntimeLost, WobdemoError
from wobdemo.core.files import remove
from wobdemo.protocols.rfb.wire import Encoding
from wobdemo.runtimes.browser.runtime import BrowserRuntime
from wobdemo.sessions.agents import Agent, Policy, resolve_agent
from wobdemo.sessions.plan import Turn
from wobdemo.sessions.recorder import Recorder, SavedEpisode, write_error
from wobdemo.sessions.session import MAX_CRASHES_IN_A_ROW
from wobdemo.sessions.stepper import Stepper
from wobdemo.sessions.verification import verify_now

_BROWSER_IDLE_SECONDS = 5


@dataclass(frozen=True)
class BatchSettings:
    """The same for every batch of a session."""

    output: Path
    drafts: Path
    agent: str | Policy | Agent
    demonstrator: str | None
    fps: float
    encoding: Encoding
    real_time: bool
    verify: bool
    deadline: float
    """No episode begins after this time, in seconds since 1970."""


@dataclass
class BatchResult:
    turns: list[Turn]
    draft: Path
    saved: list[SavedEpisode] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    error: WobdemoError | None = None
    """What stopped the batch. The episodes that came before it are still good."""


def record_batch(settings: BatchSettings, turns: list[Turn]) -> BatchResult:
    """If the browser crashes, the batch starts over, so that the seeds stay those of the plan."""
    if not settings.drafts.is_dir():
        raise WobdemoError(f"{settings.output}: a worker cannot see it. Record to shared storage.")
    crashes = 0
    while True:
        result = BatchResult(turns, settings.drafts / secrets.token_hex(8))
        try:
            with _collecting_log(result.warnings):
                _record(settings, result)
        except WobdemoError as error:
            result.error = error
        except OSError as error:
            result.error = write_error(settings.output, error)
        crashes += 1
        if not isinstance(result.error, RuntimeLost) or crashes >= MAX_CRASHES_IN_A_ROW:
            return result
        remove(result.draft)


def _record(settings: BatchSettings, result: BatchResult) -> None:
    given = settings.agent
    agent = _load_once(given, settings.drafts) if isinstance(given, str) else resolve_agent(given)
    recorder = Recorder(
        result.draft, agent.source, settings.demonstrator, settings.fps, settings.encoding
    )
    with _borrowed_browser() as runtime:
        try:
            for task, setup in result.turns:
                if time.time() >= settings.deadline:
                    break
                run = recorder.start(runtime, task, runtime.begin(task, setup))
                agent.play(Stepper(run, 1 if settings.real_time else None))
                saved = recorder.finish(run)
                assert saved
                result.saved.append(saved)
        except OSError:
            recorder.close(failed=True)
            raise
        finally:
            recorder.close()
    if settings.verify:
        verify_now(result.saved)


@functools.lru_cache(maxsize=1)
def _load_once(agent: str, session: Path) -> Agent:
    """`session` makes a cluster's worker load the agent anew for each session."""
    return resolve_agent(agent)


_idle_browsers: dict[BrowserRuntime, threading.Timer] = {}
_idle_lock = threading.Lock()


@contextlib.contextmanager
def _borrowed_browser() -> Iterator[BrowserRuntime]:
    """A worker keeps its browser from batch to batch, and closes it when no more batches come."""
    with _idle_lock:
        runtime, timer = _idle_browsers.popitem() if _idle_browsers else (None, None)
    if timer:
        timer.cancel()
    runtime = runtime or BrowserRuntime()
    try:
        yield runtime
    finally:
        timer = threading.Timer(_BROWSER_IDLE_SECONDS, _close_if_idle, [runtime])
        timer.daemon = True
        with _idle_lock:
            _idle_browsers[runtime] = timer
        timer.start()


def _close_if_idle(runtime: BrowserRuntime) -> None:
    with _idle_lock:
        if _idle_browsers.pop(runtime, None):
            runtime.close()


@contextlib.contextmanager
def _collecting_log(warnings: list[str]) -> Iterator[None]:
    """Gathers this thread's logged warnings, such as a page's errors, for the user to see."""
    thread = threading.get_ident()
    handler = logging.handlers.BufferingHandler(capacity=1000)
    handler.setLevel(logging.WARNING)
    handler.addFilter(lambda record: record.thread == thread)
    logging.getLogger("wobdemo").addHandler(handler)
    try:
        yield
    finally:
        logging.getLogger("wobdemo").removeHandler(handler)
        warnings += [record.getMessage() for record in handler.buffer]
