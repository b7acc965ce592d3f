"""Addresses in Universe's form, vnc://host:5900+15900."""

from __future__ import annotations

import re
from dataclasses import dataclass

from wobdemo.core.errors import UsageError

_FORM = re.compile(
    r"(?:vnc://)?(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::(\d{1,5})(?:\+(\d{1,5}))?)?/?", re.I
)


@dataclass(frozen=True)
class Address:
    """Where a remote runtime listens."""

    host: str
    vnc_port: int
    rewarder_port: int

    @classmethod
    def parse(cls, text: str) -> Address:
        """The ports default to 5900, and to 10000 above the VNC port. Raises UsageError."""
        match = _FORM.fullmatch(text.strip())
        if match:
            vnc_port = int(match[3] or 5900)
            rewarder_port = int(match[4] or vnc_port + 10000)
            if max(vnc_port, rewarder_port) <= 65535:
                return cls(match[1] or match[2], vnc_port, rewarder_port)
        raise UsageError(f"{text!r} is not an address. Write it like vnc://host:5900+15900.")

    @property
    def url_host(self) -> str:
        return f"[{self.host}]" if ":" in self.host else self.host

    def __str__(self) -> str:
        return f"vnc://{self.url_host}:{self.vnc_port}+{self.rewarder_port}"
