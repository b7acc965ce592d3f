"""What was released keeps working. Lines may be added to the list, and never taken out."""

import inspect

import click

import wobdemo
import wobdemo.env
from tests.support import ROOT
from wobdemo.cli import main


def members(name, value):
    yield name
    if isinstance(value, type):
        own = [*vars(value), *inspect.get_annotations(value)]
        for member in sorted({member for member in own if not member.startswith("_")}):
            yield from members(f"{name}.{member}", getattr(value, member, None))
    made_by_users = isinstance(value, type) and "__init__" in vars(value)
    if inspect.isroutine(value) or (made_by_users and value is not wobdemo.Episode):
        parameters = [
            one for one in inspect.signature(value).parameters.values() if one.name != "self"
        ]
        for place, one in enumerate(parameters):
            default = "" if one.default is one.empty else f"={one.default!r}"
            yield f"{name}({'*' if one.kind is one.KEYWORD_ONLY else place}: {one.name}{default})"


def surface():
    for module in (wobdemo, wobdemo.env):
        for name in module.__all__:
            yield from members(f"{module.__name__}.{name}", getattr(module, name))
    yield f"wobdemo.env.KEYS == {wobdemo.env.KEYS}"
    yield from (f"wobdemo.env.Kind.{kind.name} == {kind.value}" for kind in wobdemo.env.Kind)
    context = click.Context(main)
    for name in main.list_commands(context):
        for option in main.get_command(context, name).params:
            choices = getattr(option.type, "choices", [""])
            for flag in [*option.opts, *option.secondary_opts]:
                if flag.startswith("-"):
                    yield from (f"wobdemo {name} {flag} {choice}".strip() for choice in choices)


def test_every_released_name_argument_and_flag_is_still_there():
    released = (ROOT / "tests/data/public-surface.txt").read_text().splitlines()
    assert len(released) > 200
    assert set(released) - set(surface()) == set()
