"""A policy for click-button: wobdemo record click-button --agent examples/policy.py:act -n 5"""

from wobdemo import PointerEvent


def walk(node):
    yield node
    for child in node["children"]:
        yield from walk(child)


def act(observation):
    """Called at every frame. It returns events, or None to wait."""
    label = observation["instruction"].split('"')[1]
    for node in walk(observation["dom"]):
        if node["tag"] == "BUTTON" and node["text"] == label:
            x, y = node["left"] + node["width"] / 2, node["top"] + node["height"] / 2
            return [PointerEvent(x, y, 1), PointerEvent(x, y, 0)]
    return None
