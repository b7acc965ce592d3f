"""`universe.wrappers.experimental`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import gym

from wobdemo.core.events import LEFT, PointerEvent

__all__ = ["SoftmaxClickMouse"]


class SoftmaxClickMouse(gym.Wrapper):  # type: ignore[misc]
    """Makes each action a number: that of a grid's cell, whose middle is clicked.

    Cells are numbered column by column, as in Universe. Coordinates are the screen's.

    Args:
        env: An environment from `wobdemo.universe`.
        active_region: The grid's left, top, right and bottom. The default is the task without
            its instruction.
        discrete_mouse_step: The side of a cell, in pixels.
        noclick_regions: Areas whose cells are left out, each as left, width, top and height.
    """

    def __init__(
        self,
        env: gym.Env,
        active_region: tuple[int, int, int, int] = (10, 125, 170, 285),
        discrete_mouse_step: int = 10,
        noclick_regions: Sequence[tuple[int, int, int, int]] = (),
    ) -> None:
        super().__init__(env)
        left, top, right, bottom = active_region
        step = discrete_mouse_step
        middles = [
            (min(x + step // 2, right - 1), min(y + step // 2, bottom - 1))
            for x in range(left, right, step)
            for y in range(top, bottom, step)
        ]
        self._points = [
            point for point in middles if not any(_holds(area, *point) for area in noclick_regions)
        ]
        self.action_space = gym.spaces.Discrete(len(self._points))

    def step(self, action_n: Iterable[int]) -> Any:
        """Takes one number for each remote, and returns what the environment's `step` does."""
        points = [self._points[int(number)] for number in action_n]
        return self.env.step(
            [[PointerEvent(x, y, mask) for mask in (0, LEFT, 0)] for x, y in points]
        )


def _holds(area: tuple[int, int, int, int], x: int, y: int) -> bool:
    left, width, top, height = area
    return left <= x <= left + width and top <= y <= top + height
