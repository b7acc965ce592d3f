"""Compares a recorded DOM with a replayed one."""

import itertools

from wobdemo.core.dom import Dom, Node

# Children are compared as nodes. The other two tell how the tree was read, not what the page is.
_NEVER_COMPARED = {"children", "ref", "recordingTarget"}
# Older recordings lack these keys.
_COMPARED_IF_RECORDED = {"options", "placeholder"}


def first_difference(recorded: Dom, replayed: Dom) -> str | None:
    """Describes the first thing in which two trees differ. Returns None if nothing does."""
    if recorded == replayed:
        return None
    for old, new in itertools.zip_longest(Node(recorded).walk(), Node(replayed).walk()):
        if old is None:
            return f"{new} is new"
        if new is None:
            return f"{old} is missing"
        keys = (old.fields.keys() | (new.fields.keys() - _COMPARED_IF_RECORDED)) - _NEVER_COMPARED
        for key in ["tag", "text", "value", *sorted(keys)]:
            old_value, new_value = old.fields.get(key), new.fields.get(key)
            if old_value != new_value:
                return f"the {key} of {old} is {new_value!r:.60}, not {old_value!r:.60}"
    return None
