"""An OpenAI-compatible chat endpoint. No message or reply that leaves here holds the key."""

from __future__ import annotations

import functools
import json
import os
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple
from urllib.parse import urlsplit

from wobdemo.core import png
from wobdemo.core.errors import UsageError, WobdemoError, cause_of
from wobdemo.sessions.chat.prompt import Message
from wobdemo.sessions.chat.syntaxes.qwen import print_tool_call

if TYPE_CHECKING:
    import openai

KEY_VARIABLE, URL_VARIABLE = "OPENAI_API_KEY", "OPENAI_BASE_URL"
_OPENAI_URL = "https://api.openai.com/v1"
_RETRIES, _RETRIES_OF_THE_FIRST_REQUEST = 5, 2
_SHORTEST_SECRET = 8
"""A shorter key is a stand-in such as "x", and hiding it would garble the replies."""
_TEMPORARY_STATUSES = (408, 409, 429)
_NO_PICTURES = re.compile(
    r"(image|vision|multi-?modal).{0,60}(not supported|unsupported|only supported)"
    r"|(not support|n't support|unsupported|not a).{0,40}(image|vision|multi-?modal)|mmproj",
    re.IGNORECASE,
)


class EndpointDown(Exception):
    """The endpoint kept failing, perhaps only for now. The message is written for the user."""


class Answer(NamedTuple):
    text: str
    input_tokens: int | None
    output_tokens: int | None


class Endpoint:
    """Asks one model. The key is read from the environment of the process that asks."""

    def __init__(self, model: str, base_url: str | None) -> None:
        """Raises UsageError if the address is wrong, or OpenAI's has no key. It sends nothing."""
        base_url = base_url or os.environ.get(URL_VARIABLE)
        if not _key() and not base_url:
            raise UsageError(
                f"chat:{model} needs an endpoint. Give --base-url for a server of your own, such"
                f" as http://localhost:8000/v1, or set {KEY_VARIABLE} for OpenAI's."
            )
        self._model, self._base_url = model, base_url or _OPENAI_URL
        self._address = _address_to_show(self._base_url)
        self._has_answered = False
        self._sampling: dict[str, Any] = {"temperature": 0}

    def ask(self, messages: Sequence[Message]) -> Answer:
        """Returns the model's reply. The `openai` client retries, and honours Retry-After.

        Raises:
            EndpointDown: If it still fails, and may work later.
            WobdemoError: If it fails in a way that no retry cures.
        """
        import openai

        retries = _RETRIES if self._has_answered else _RETRIES_OF_THE_FIRST_REQUEST
        sampling = self._sampling
        try:
            response = self._client.with_options(max_retries=retries).post(
                "/chat/completions",
                body={"model": self._model, "messages": list(map(_as_json, messages)), **sampling},
                cast_to=str,
            )
        except openai.APIStatusError as error:
            said = error.response.text
            if sampling and error.status_code == 400 and "temperature" in said:
                self._sampling = {}  # OpenAI's reasoning models take no temperature.
                return self.ask(messages)
            raise self._refusal(error.status_code, said) from None
        except openai.APIConnectionError as error:
            raise self._connection_failure(error.__cause__ or error) from None
        answer = _answer_in(response)
        if answer is None:
            raise EndpointDown(
                f"{self._address} did not answer with a chat completion: {_quoted(response)}."
                " Check --base-url, which mostly ends in /v1."
            )
        self._has_answered = True
        return answer

    @functools.cached_property
    def _client(self) -> openai.OpenAI:
        import openai

        http_client = openai.DefaultHttpxClient(event_hooks={"response": [_forbid_futile_retries]})
        key = _key() or "none"  # The client insists on one.
        return openai.OpenAI(api_key=key, base_url=self._base_url, http_client=http_client)

    def _refusal(self, status: int, said: str) -> Exception:
        answered = f"{self._address} answered {status}: {_quoted(said)}."
        if _is_temporary(status, said):
            return EndpointDown(answered)
        if status == 401:  # Its words are left out, since they often hold a part of the key.
            problem = "refused the key" if _key() else "needs a key"
            return WobdemoError(
                f"{self._address} {problem} (401). Set {KEY_VARIABLE} to a valid one."
            )
        if _NO_PICTURES.search(said):
            remedy = "The model takes no pictures. Use one that does, or --observe axtree."
        elif status in (402, 403, 429):
            remedy = f"Check the rights and the credit of the key in {KEY_VARIABLE}."
        elif re.search(r"context|too long|at most \d+ image", said, re.IGNORECASE):
            remedy = "The prompt may be too long for the model. Lower --history or --scale."
        else:
            remedy = (
                f"Check the model's name, {self._model}, and --base-url, which mostly ends in /v1."
            )
        return WobdemoError(f"{answered} {remedy}")

    def _connection_failure(self, error: BaseException) -> Exception:
        message = f"{self._address} cannot be reached: {_quoted(cause_of(error))}."
        # The class is httpx's or httpx2's, by the client's version.
        if type(error).__name__ == "ConnectError" and not self._has_answered:
            return WobdemoError(f"{message} Start the server, or check --base-url.")
        return EndpointDown(message)


def _key() -> str:
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise UsageError(f"{KEY_VARIABLE} holds a character that no key has. Set it again.")
    return key


def _address_to_show(url: str) -> str:
    """The address without a password or a query, or UsageError if it is none."""
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return _without_key(f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}")
    except ValueError:
        pass
    raise UsageError("--base-url must be an address such as http://localhost:8000/v1.")


def _as_json(message: Message) -> dict[str, Any]:
    if not message.pictures:
        return {"role": message.role, "content": message.text}
    urls = map(png.data_url, message.pictures)
    pictures = [{"type": "image_url", "image_url": {"url": url}} for url in urls]
    return {"role": message.role, "content": [*pictures, {"type": "text", "text": message.text}]}


def _answer_in(response: str) -> Answer | None:
    """None if the response is no chat completion."""
    try:
        completion = json.loads(response)
        message = completion["choices"][0]["message"]
        content = message.get("content") or message.get("refusal") or ""
        if isinstance(content, list):
            content = "".join(part.get("text", "") for part in content)
        # Some servers move a model's <tool_call> out of its text.
        functions = [call["function"] for call in message.get("tool_calls") or []]
        calls = [print_tool_call(one["name"], _decoded(one["arguments"])) for one in functions]
        text = "\n".join(filter(None, [content, *calls]))
        usage = completion.get("usage") or {}
        counts = usage.get("prompt_tokens"), usage.get("completion_tokens")
    except (ValueError, LookupError, TypeError, AttributeError):
        return None
    text = _without_key(text.encode(errors="replace").decode())
    return Answer(text, *(count if type(count) is int else None for count in counts))


def _decoded(arguments: Any) -> Any:
    try:
        return json.loads(arguments)
    except (ValueError, TypeError):
        return arguments


def _is_temporary(status: int, said: str) -> bool:
    """llama.cpp answers 500 when its model takes no pictures, and OpenAI 429 when credit is out."""
    is_retried = status in _TEMPORARY_STATUSES or (status >= 500 and status != 501)
    return is_retried and not _NO_PICTURES.search(said) and "insufficient_quota" not in said


def _forbid_futile_retries(response: Any) -> None:
    if response.status_code >= 400:
        response.read()
        if not _is_temporary(response.status_code, response.text):
            response.headers["x-should-retry"] = "false"


def _quoted(said: str) -> str:
    """The endpoint's own words, on one short line."""
    match _decoded(said):
        case {"error": {"message": str(words)}} | {"error": str(words)} | {"detail": str(words)}:
            said = words
    printable = "".join(one if one.isprintable() else " " for one in _without_key(said)[:2000])
    return " ".join(printable.split())[:300].rstrip(".") or "nothing"


def _without_key(text: str) -> str:
    key = _key()
    return text.replace(key, "[the key]") if len(key) >= _SHORTEST_SECRET else text
