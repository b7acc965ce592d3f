"""Searching MiniWoB's DOM trees."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

Dom = dict[str, Any]
"""A tree of nodes, as MiniWoB's `core.getDOMInfo()` gives it."""


class NotFound(LookupError):
    """No node matches what `Node.one` was asked for."""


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
    def options(self) -> list[str]:
        """The texts of a select's options. Older recordings do not have them."""
        listed = self.fields.get("options")
        return [one for one in listed if isinstance(one, str)] if isinstance(listed, list) else []

    @property
    def children(self) -> list[Node]:
        return [Node(fields) for fields in _children_of(self.fields)]

    @property
    def all_text(self) -> str:
        """The text of this node and of all below it."""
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
        """The same element in another moment's tree, or None if it is not there."""
        tag = self.fields.get("tag")
        for fields in _walk(page.fields) if page else ():
            if fields.get("tag") == tag and Node(fields).is_twin_of(self):
                return Node(fields)
        return None

    def marked(self, flag: str) -> Node | None:
        """The first node that has this flag set, such as "focused" or "recordingTarget"."""
        return next((Node(fields) for fields in _walk(self.fields) if fields.get(flag)), None)

    def innermost_at(self, x: float, y: float) -> Node | None:
        """The last element in document order whose box holds the point."""
        # The tag "t" is MiniWoB's for a piece of text.
        found = [node for node in self.walk() if node.holds(x, y) and node.tag != "t"]
        return found[-1] if found else None

    def ancestry_of(self, node: Node) -> list[Node]:
        """The nodes from this one down to `node`, both included. Empty if it is not below."""
        waiting, line = [(self.fields, 0)], list[Dom]()
        while waiting:
            fields, depth = waiting.pop()
            line[depth:] = [fields]
            if fields is node.fields:
                return [Node(one) for one in line]
            waiting += [(child, depth + 1) for child in _children_of(fields)]
        return []

    def refs(self) -> set[int]:
        """The refs of this node and of all below it."""
        return {fields["ref"] for fields in _walk(self.fields) if type(fields.get("ref")) is int}

    def walk(self) -> Iterator[Node]:
        """This node and all below it, in document order."""
        return map(Node, _walk(self.fields))

    def all(self, selector: str = "", text: str | None = None) -> list[Node]:
        """The nodes that match "tag", "#id" or ".class", and whose own text is `text`."""
        return [node for node in self.walk() if node._matches(selector, text)]

    def first(self, selector: str = "", text: str | None = None) -> Node | None:
        """The first of `all`, or None."""
        return next(iter(self.all(selector, text)), None)

    def one(self, selector: str = "", text: str | None = None) -> Node:
        """The first of `all`, or NotFound."""
        found = self.first(selector, text)
        if found is None:
            raise NotFound(selector, text)
        return found

    def _matches(self, selector: str, text: str | None) -> bool:
        if text not in (None, self.text):
            return False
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


def _children_of(fields: Dom) -> list[Dom]:
    listed = fields.get("children")
    return [one for one in listed if isinstance(one, dict)] if isinstance(listed, list) else []


def _walk(root: Dom) -> Iterator[Dom]:
    """Walks the plain dicts, which is several times as fast as making a `Node` of each."""
    waiting = [root]
    while waiting:
        fields = waiting.pop()
        yield fields
        if fields.get("children"):
            waiting += reversed(_children_of(fields))


def transformed(dom: Dom, scale: float, left: float, top: float) -> Dom:
    """The tree with its boxes scaled, and then moved."""
    if (scale, left, top) == (1, 0, 0) or not dom:
        return dom
    root = dict(dom)
    waiting = [root]
    while waiting:
        fields = waiting.pop()
        node = Node(fields)
        fields.update(left=node.left * scale + left, top=node.top * scale + top)
        fields.update(width=node.width * scale, height=node.height * scale)
        fields["children"] = [dict(child) for child in _children_of(fields)]
        waiting += fields["children"]
    return root
