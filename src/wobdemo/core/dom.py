"""Searching MiniWoB's DOM trees."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

Dom = dict[str, Any]
"""A tree of nodes, as MiniWoB's `core.getDOMInfo()` gives it."""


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
    def ref(self) -> int | None:
        """MiniWoB's number for the element. A piece of text has a negative one."""
        ref = self.fields.get("ref")
        return ref if type(ref) is int and abs(ref) < 1 << 31 else None

    @property
    def classes(self) -> list[str]:
        return self._string("classes").split()

    @property
    def value(self) -> Any:
        value = self.fields.get("value")
        return self._string("value") if isinstance(value, str) else value

    @property
    def children(self) -> list[Node]:
        listed = self.fields.get("children")
        return [Node(c) for c in listed if isinstance(c, dict)] if isinstance(listed, list) else []

    @property
    def all_text(self) -> str:
        return " ".join(node.text for node in self.walk() if node.text)

    def holds(self, x: float, y: float) -> bool:
        return self.left <= x < self.right and self.top <= y < self.bottom

    def is_twin_of(self, other: Node) -> bool:
        """Whether this is the same element, in another moment's tree."""
        if (self.tag, self.id) != (other.tag, other.id):
            return False
        # Refs are given out anew when an episode ends.
        same_ref = self.fields.get("ref", -1) == other.fields.get("ref", -2)
        return bool(self.id) or same_ref or (self.left, self.top) == (other.left, other.top)

    def twin_in(self, page: Node | None) -> Node | None:
        return next((node for node in page.walk() if node.is_twin_of(self)), None) if page else None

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
        if not isinstance(value, str):
            return ""
        return value if value.isascii() else value.encode(errors="replace").decode()

    def _number(self, key: str) -> float:
        value = self.fields.get(key)
        return value if isinstance(value, int | float) and abs(value) < 1e7 else 0


def transformed(dom: Dom, scale: float, left: float, top: float) -> Dom:
    """The tree with its boxes scaled, and then moved."""
    if (scale, left, top) == (1, 0, 0) or not dom:
        return dom
    waiting = [root := dict(dom)]
    while waiting:
        node = Node(fields := waiting.pop())
        fields.update(left=node.left * scale + left, top=node.top * scale + top)
        fields.update(width=node.width * scale, height=node.height * scale)
        fields["children"] = [dict(child.fields) for child in node.children]
        waiting += fields["children"]
    return root
