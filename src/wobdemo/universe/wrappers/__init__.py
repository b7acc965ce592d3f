"""`universe.wrappers`: of these, only `experimental.SoftmaxClickMouse` is provided."""

from wobdemo.universe.wrappers import experimental

__all__ = ["experimental"]
