"""Compares a recorded DOM with a replayed one."""

import itertools

from wobdemo.core.dom import Dom, Node


def first_difference(recorded: Dom, now: Dom) -> str | None:
    """Words for the first thing in which two trees differ, or None if nothing does."""
    if recorded == now:
        return None
    for was, node in itertools.zip_longest(Node(recorded).walk(), Node(now).walk()):
        if was is None or node is None:
            return f"{node} is new" if node else f"{was} is missing"
        # These two tell how the tree was read, and nothing about the page.
        keys = sorted(
            (was.fields.keys() | node.fields.keys()) - {"children", "ref", "recordingTarget"}
        )
        for key in ["tag", "text", "value", *keys]:
            if (old := was.fields.get(key)) != (new := node.fields.get(key)):
                return f"the {key} of {was} is {new!r:.60}, not {old!r:.60}"
    return None
