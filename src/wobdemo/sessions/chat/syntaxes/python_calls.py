"""Finds the Python calls in a reply. It reads their arguments as literals, and runs nothing.

A model often names an action while it thinks. So the first of these that a reply has is taken:

1. the calls within `<action>` tags
2. the calls in a code fence
3. the calls that stand on lines of their own
4. a single call within a sentence
"""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Collection
from typing import Any

from wobdemo.sessions.chat.actions import ReplyError
from wobdemo.sessions.chat.syntaxes.base import Call, without_tags

_ACTION_TAGS = re.compile(r"<action>(.*?)(?:</action>|\Z)", re.DOTALL | re.IGNORECASE)
_FENCE = re.compile(r"```[\w-]*[ \t\r]*\n(.*?)(?:```[ \t\r]*$|\Z)", re.DOTALL | re.MULTILINE)
_NAME = r"[A-Za-z_][\w.]{0,60}"
_CALL_IN_A_SENTENCE = re.compile(rf"(?<![\w.])({_NAME})\(")
_CALL_AT_LINE_START = re.compile(
    r"[ \t]*+(?:[-*] |\d+[.)] )?"  # a list's bullet
    r"(?:[*#\w ]{0,20}(?i:action|code)[*]*:[* ]*)?"  # a label
    rf"(?:`+(?:python )?)?(?:import [\w, ]+; *)*({_NAME})\("
)
_AFTER_A_CALL = re.compile(r"[ \t]*;(?=[ \t]*\w)|[ \t\r`.,;]*(?:#.*)?(?:\n|\Z)")
_STRING_OR_BRACKET = re.compile(
    r"""(?s:'''.*?'''|\"\"\".*?\"\"\")|'(?:\\.|[^'\\\n])*+'|"(?:\\.|[^"\\\n])*+"|#.*|[()]"""
)
_COMPOUND_STATEMENTS = (ast.For, ast.While, ast.If, ast.With, ast.FunctionDef)


def find_calls(text: str, known: Collection[str]) -> list[Call]:
    """The calls that the text means to make. `known` are the names of the syntax's actions."""
    for pattern in (_ACTION_TAGS, _FENCE):
        blocks = [_calls_in(block, known) for block in pattern.findall(text)]
        blocks = [calls for calls in blocks if calls]
        if any(calls != blocks[0] for calls in blocks):
            raise ReplyError("It has several blocks of actions. Give only the one to do now.")
        if blocks:
            return blocks[0]
    return _calls_in(text, known)


def print_call(name: str, *arguments: Any, **keywords: Any) -> str:
    parts = [*map(repr, arguments), *(f"{key}={value!r}" for key, value in keywords.items())]
    return without_tags(f"{name}({', '.join(parts)})")


def _calls_in(text: str, known: Collection[str]) -> list[Call]:
    calls: list[Call] = []
    prose: list[str] = []
    position, has_text_after_a_call = 0, False
    while position < len(text):
        line_end = text.find("\n", position) + 1 or len(text)
        start = _CALL_AT_LINE_START.match(text, position)
        if start:
            # A name that is not an action may begin a sentence, so it gets only its own line.
            end = _end_of_call(text, start.end(), len(text) if start[1] in known else line_end)
            if end is None and start[1] in known:
                raise ReplyError(f"The call of {start[1]} is not closed.")
            after = end and _AFTER_A_CALL.match(text, end)
            if after:
                calls.append(_parse_call(text[start.start(1) : end]))
                position = after.end()
                continue
            has_text_after_a_call |= start[1] in known
        prose.append(text[position:line_end].strip())
        position = line_end
    if calls and has_text_after_a_call:
        raise ReplyError("Text follows one of its calls. Give each call a line of its own.")
    in_sentences = [line for line in prose if not line.startswith("#")]
    calls = calls or _call_in_a_sentence("\n".join(in_sentences), known)
    if calls and any(map(_is_program, in_sentences)):
        raise ReplyError("It is not run as a program. Write plain calls, with no loop or variable.")
    return calls


def _call_in_a_sentence(text: str, known: Collection[str]) -> list[Call]:
    found: list[Call] = []
    end: int | None = 0
    for start in _CALL_IN_A_SENTENCE.finditer(text):
        if start[1] in known and start.start() >= (end or 0):
            end = _end_of_call(text, start.end(), len(text))
            if end is None:
                raise ReplyError(f"The call of {start[1]} is not closed.")
            found.append(_parse_call(text[start.start() : end]))
    if any(call != found[0] for call in found):
        raise ReplyError("It names several actions. Put those to do on lines of their own.")
    return found[:1]


def _end_of_call(text: str, after_bracket: int, limit: int) -> int | None:
    depth = 1
    for token in _STRING_OR_BRACKET.finditer(text, after_bracket, limit):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if not depth:
            return token.end()
    return None


def _parse_call(source: str) -> Call:
    match _statement(source):
        case ast.Expr(ast.Call(function, arguments, keywords)):
            try:
                values = tuple(map(ast.literal_eval, arguments))
                named = {one.arg or "**": ast.literal_eval(one.value) for one in keywords}
            except (ValueError, TypeError, OverflowError, RecursionError):
                raise ReplyError(
                    f"The arguments in {source!r:.100} must be plain numbers and strings."
                ) from None
            if len(named) == len(keywords):
                return Call(ast.unparse(function), values, named)
    raise ReplyError(f"{source!r:.100} is not a valid call.")


def _is_program(line: str) -> bool:
    """Whether the line is Python that would change what the calls around it do."""
    if not line.endswith(":") and "(" not in line:
        return False
    statement = _statement(line) or _statement(f"{line}\n pass")
    return isinstance(statement, (*_COMPOUND_STATEMENTS, ast.Assign))


def _statement(source: str) -> ast.stmt | None:
    try:
        with warnings.catch_warnings(action="ignore"):  # Such as for an unknown escape.
            return next(iter(ast.parse(source).body), None)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def button_unless_left(button: str) -> dict[str, str]:
    """The keyword argument for a button. The left one is the default, and needs none."""
    return {} if button == "left" else {"button": button}
