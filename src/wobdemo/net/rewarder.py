"""The messages of Universe's rewarder protocol, for both ends of its WebSocket."""

from __future__ import annotations

import base64
import itertools
import json
import time
from dataclasses import dataclass
from typing import Any

from wobdemo.formats import text

EXTRA = "wobdemo"
"""The key in a body for what we add. Old clients and runtimes ignore it."""
DOM, DOM_REPLY = "wobdemo.dom", "wobdemo.reply.dom"
MAX_MESSAGE_BYTES = 16 << 20

_message_ids = itertools.count()


@dataclass(frozen=True)
class Message:
    method: str
    headers: dict[str, Any]
    body: dict[str, Any]

    @classmethod
    def parse(cls, data: str | bytes) -> Message | None:
        try:
            fields = text.parse_object(data)
        except ValueError:
            return None
        headers, body = text.mapping(fields.get("headers")), text.mapping(fields.get("body"))
        return cls(text.string(fields.get("method")) or "", headers, body)

    @property
    def extra(self) -> dict[str, Any]:
        return text.mapping(self.body.get(EXTRA))


def encode(method: str, body: dict[str, Any], **headers: Any) -> tuple[int, str]:
    """The message's id, and its text."""
    number = next(_message_ids)
    headers = {"message_id": number, "sent_at": time.time(), **headers}
    return number, json.dumps({"method": method, "headers": headers, "body": body})


def authorization(password: str) -> str:
    """Universe puts the password in the user name's place."""
    return "Basic " + base64.b64encode(f"{password}:".encode(errors="replace")).decode()
