"""The user's own policy, as a demonstrator."""

from __future__ import annotations

import contextlib
import importlib
import itertools
import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from wobdemo.actions import to_events
from wobdemo.demonstrators.pacing import Over, Pacer
from wobdemo.episode import Source
from wobdemo.errors import UsageError, WobdemoError
from wobdemo.recording.session import Session
from wobdemo.recording.take import Take


class Policy:
    """Calls a function at every frame, with the observation, for the action."""

    source: Source = "agent"

    def __init__(self, name: str, real_time: bool = False) -> None:
        self._name, self._real_time = name, real_time
        self._function = _import(name)

    def await_turn(self, session: Session) -> None:
        pass

    def play(self, take: Take, session: Session) -> bool:
        pacer = Pacer(take, lambda: session.stopping, self._real_time)
        with contextlib.suppress(Over):
            for step in itertools.count():
                observation = {
                    "frame": pacer.frame.copy(),
                    "instruction": take.opening.instruction,
                    "dom": take.dom(),
                    "task": take.task.name,
                    "step": step,
                }
                for event in to_events(self._act(observation), take.buttons):
                    take.send(event)
                pacer.next_frame()
        return True

    def _act(self, observation: dict[str, Any]) -> object:
        try:
            return self._function(observation)
        except Exception as error:
            raise WobdemoError(
                f"The agent {self._name} failed{_describe(error)}. Its finished episodes are saved."
            ) from error


def _import(name: str) -> Callable[[dict[str, Any]], object]:
    module, _, attribute = name.rpartition(":")
    if not module or not attribute:
        raise UsageError(f"--agent takes `scripted`, or module:function, not {name!r}.")
    folder = os.getcwd()
    if module.endswith(".py"):
        folder, module = str(Path(module).absolute().parent), Path(module).stem
    sys.path.insert(0, folder)
    try:
        found: Any = importlib.import_module(module)
        for part in attribute.split("."):
            found = getattr(found, part)
    except Exception as error:
        raise UsageError(
            f"The agent {name} cannot be loaded{_describe(error)}. Name a module that can be"
            " imported from this folder, and a function in it."
        ) from error
    if not callable(found):
        raise UsageError(f"The agent {name} is no function. Name one that takes an observation.")
    function: Callable[[dict[str, Any]], object] = found
    return function


def _describe(error: Exception) -> str:
    frames = traceback.extract_tb(error.__traceback__)[1:]
    theirs = [frame for frame in frames if "importlib" not in frame.filename]
    where = f" at {theirs[-1].filename}, line {theirs[-1].lineno}" if theirs else ""
    return f"{where}: {type(error).__name__}: {error}"
