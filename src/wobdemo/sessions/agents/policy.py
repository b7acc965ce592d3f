"""The user's own function, as an agent."""

from __future__ import annotations

import importlib
import importlib.util
import os
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from wobdemo.core.episode_info import Source
from wobdemo.core.errors import UsageError, WobdemoError
from wobdemo.core.tasks import Task
from wobdemo.sessions.stepper import Stepper

Policy = Callable[[dict[str, Any]], object]
"""Takes an observation, and returns an action."""


class PolicyAgent:
    """Calls a policy once a step."""

    source: Source = "agent"

    def __init__(self, policy: Policy, name: str) -> None:
        self.name, self._policy = name, policy

    @classmethod
    def load(cls, name: str) -> PolicyAgent:
        """Imports the policy named `module:function` or `path/file.py:function`."""
        module, _, attribute = name.rpartition(":")
        try:
            policy: Any = _import_file(module) if module.endswith(".py") else _import_module(module)
            for part in attribute.split("."):
                policy = getattr(policy, part)
        except Exception as error:
            raise UsageError(
                f"The agent {name} cannot be loaded{_describe(error)}. Name a .py file or a module"
                " that can be imported from this folder, and a function in it."
            ) from error
        if not callable(policy):
            raise UsageError(
                f"The agent {name} is not callable. Name a function that takes an observation."
            )
        return cls(policy, name)

    def check(self, task: Task) -> None:
        """A policy may try any task."""

    def play(self, stepper: Stepper) -> None:
        run, step = stepper.run, 0
        while not stepper.is_over:
            observation = {
                "frame": stepper.frame.copy(),
                "instruction": run.start.instruction,
                "dom": run.dom(),
                "task": run.task.name,
                "step": step,
            }
            stepper.step(self._act(observation))
            step += 1

    def _act(self, observation: dict[str, Any]) -> object:
        try:
            return self._policy(observation)
        except Exception as error:
            raise WobdemoError(
                f"The agent {self.name} failed{_describe(error)}. Its finished episodes are saved."
            ) from error


def _import_module(name: str) -> ModuleType:
    sys.path.insert(0, os.getcwd())
    return importlib.import_module(name)


def _import_file(name: str) -> ModuleType:
    """Runs that very file, even if another module, such as `random`, has its name."""
    path = Path(name).expanduser().absolute()
    other = importlib.util.find_spec(path.stem) if path.stem.isidentifier() else None
    name_is_taken = other is not None and other.origin != str(path)
    # The file's neighbours can be imported, but its folder must not hide the module of that name.
    sys.path.insert(len(sys.path) if name_is_taken else 0, str(path.parent))
    module_name = f"wobdemo_agent_{path.stem}" if name_is_taken else path.stem
    spec = importlib.util.spec_from_file_location(module_name, path)
    assert spec
    assert spec.loader
    module = sys.modules[module_name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _describe(error: Exception) -> str:
    """The error, with the line of the user's code that raised it."""
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [f for f in frames if f.filename != __file__ and "importlib" not in f.filename]
    where = f" at {theirs[-1].filename}, line {theirs[-1].lineno}" if theirs else ""
    return f"{where}: {type(error).__name__}: {error}"
