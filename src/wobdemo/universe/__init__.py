"""Runs scripts written for OpenAI Universe: `import wobdemo.universe as universe`.

As with Universe, importing this registers the wob.mini ids with gym.
"""

try:
    import gym
except ModuleNotFoundError:
    raise ImportError("wobdemo.universe needs gym: pip install 'wobdemo[gym]'") from None

from wobdemo.core import tasks
from wobdemo.universe import spaces

__all__ = ["spaces"]

for _task in tasks.built_in().values():
    # gym's wrappers expect one environment, not Universe's lists, and fail beside numpy 2.
    gym.register(
        _task.env_id,
        "wobdemo.universe.environment:UniverseEnv",
        kwargs={"task": _task.name},
        disable_env_checker=True,
        order_enforce=False,
    )
