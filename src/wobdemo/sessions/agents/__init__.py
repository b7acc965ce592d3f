"""Agents: the programs that do tasks in place of a person.

A new kind of agent is a class like `Agent`, and a line in `_BUILT_IN` or `resolve_agent`.
"""

from __future__ import annotations

from collections.abc import Callable

from wobdemo.core.errors import UsageError
from wobdemo.sessions.agents.agent import Agent
from wobdemo.sessions.agents.policy import Policy, PolicyAgent
from wobdemo.sessions.agents.scripted import ScriptedAgent

__all__ = ["Agent", "Policy", "resolve_agent"]

_BUILT_IN: dict[str, Callable[[], Agent]] = {"scripted": ScriptedAgent}


def resolve_agent(agent: str | Policy | Agent) -> Agent:
    """The agent for a value of `--agent`, or for a function or an agent given from Python."""
    if isinstance(agent, Agent):
        return agent
    if callable(agent):
        return PolicyAgent(agent, getattr(agent, "__name__", type(agent).__name__))
    if agent in _BUILT_IN:
        return _BUILT_IN[agent]()
    module, _, function = agent.rpartition(":")
    if module and function:
        return PolicyAgent.load(agent)
    raise UsageError(f"--agent takes {', '.join(_BUILT_IN)} or module:function, not {agent!r}.")
