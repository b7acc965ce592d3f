"""The steps with Docker that commands share, with what they tell the user."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING

from wobdemo.cli.printing import say
from wobdemo.runtimes.docker.engine import full_name
from wobdemo.runtimes.docker.pulling import has_image, pull

if TYPE_CHECKING:
    from docker import DockerClient

_SECONDS_BETWEEN_LINES = 3


def provide_image(client: DockerClient, image: str) -> None:
    if has_image(client, image):
        return
    say(f"Pulling {full_name(image)}")
    said_at = 0.0

    def show(done: int, total: int) -> None:
        nonlocal said_at
        if total and time.monotonic() - said_at > _SECONDS_BETWEEN_LINES:
            said_at = time.monotonic()
            say(
                f"  {done / 1e6:.0f} of {total / 1e6:.0f} MB"
                + (", unpacking" if done == total else "")
            )

    pull(client, image, show)
