"""Searching MiniWoB's DOM trees."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

from wobdemo.episode import Dom


class NotFound(LookupError):
    pass


class Node:
    """A view of one node. Stored trees come from anywhere, so no field is trusted to be there."""

    def __init__(self, fields: Dom) -> None:
        self.fields = fields
        self.tag = self._string("tag").lower()
        self.id, self.text = self._string("id"), self._string("text")
        self.left, self.top = self._number("left"), self._number("top")
        self.width, self.height = self._number("width"), self._number("height")

    def __str__(self) -> str:
        return f"<{self.tag}{'#' if self.id else ''}{self.id}>"

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    @property
    def centre(self) -> tuple[float, float]:
        return self.left + self.width / 2, self.top + self.height / 2

    @property
    def classes(self) -> list[str]:
        return self._string("classes").split()

    @property
    def value(self) -> Any:
        return self.fields.get("value")

    @property
    def children(self) -> list[Node]:
        listed = self.fields.get("children")
        return [Node(c) for c in listed if isinstance(c, dict)] if isinstance(listed, list) else []

    @property
    def all_text(self) -> str:
        return " ".join(node.text for node in self.walk() if node.text)

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x < self.right and self.top <= y < self.bottom

    def walk(self) -> Iterator[Node]:
        """This node and all below it, in document order."""
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += reversed(node.children)

    def all(self, selector: str = "", text: str | None = None) -> list[Node]:
        """The nodes that match "tag", "#id" or ".class", and whose own text is `text`."""
        return [node for node in self.walk() if node._is(selector) and text in (None, node.text)]

    def first(self, selector: str = "", text: str | None = None) -> Node | None:
        return next(iter(self.all(selector, text)), None)

    def one(self, selector: str = "", text: str | None = None) -> Node:
        if (found := self.first(selector, text)) is None:
            raise NotFound(selector, text)
        return found

    def _is(self, selector: str) -> bool:
        if selector.startswith("#"):
            return self.id == selector[1:]
        if selector.startswith("."):
            return selector[1:] in self.classes
        return selector in ("", self.tag)

    def _string(self, key: str) -> str:
        value = self.fields.get(key)
        return value if isinstance(value, str) else ""

    def _number(self, key: str) -> float:
        value = self.fields.get(key)
        return value if isinstance(value, int | float) and abs(value) < 1e7 else 0


def first_difference(recorded: Dom, now: Dom) -> str | None:
    """Words for the first thing in which two trees differ, or None if nothing does."""
    if recorded == now:
        return None
    for was, node in itertools.zip_longest(Node(recorded).walk(), Node(now).walk()):
        if was is None or node is None:
            return f"{node} is new" if node else f"{was} is missing"
        # A ref tells only when the element was first listed.
        keys = sorted((was.fields.keys() | node.fields.keys()) - {"children", "ref"})
        for key in ["tag", "text", "value", *keys]:
            if (old := was.fields.get(key)) != (new := node.fields.get(key)):
                return f"the {key} of {was} is {new!r:.60}, not {old!r:.60}"
    return None
