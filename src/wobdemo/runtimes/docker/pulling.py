"""Pulls an image. docker-py's own `images.pull` hides errors in the stream, and waits for ever."""

from __future__ import annotations

import contextlib
import logging
import queue
import re
import threading
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from wobdemo.core.errors import WobdemoError
from wobdemo.runtimes.docker.engine import OTHER_WAYS, full_name, platform_of, split_reference

if TYPE_CHECKING:
    from docker import DockerClient

log = logging.getLogger(__name__)

STALL_SECONDS = 120
_SECONDS_BETWEEN_LINES = 3


def provide_image(client: DockerClient, image: str) -> None:
    """Pulls an image unless it is here already, and logs the progress."""
    if has_image(client, image):
        return
    log.info("Pulling %s", full_name(image))
    logged_at = 0.0

    def log_progress(done: int, total: int) -> None:
        nonlocal logged_at
        if total and time.monotonic() - logged_at > _SECONDS_BETWEEN_LINES:
            logged_at = time.monotonic()
            phase = ", unpacking" if done == total else ""
            log.info("  %.0f of %.0f MB%s", done / 1e6, total / 1e6, phase)

    pull(client, image, log_progress)


def has_image(client: DockerClient, image: str) -> bool:
    import docker

    with contextlib.suppress(docker.errors.ImageNotFound):
        return bool(client.images.get(full_name(image)))
    return False


def pull(client: DockerClient, image: str, on_progress: Callable[[int, int], object]) -> None:
    """`on_progress` gets the bytes downloaded, and the total of the layers known so far."""
    layers: dict[str, tuple[int, int]] = {}
    for news in _stream(client, image):
        if "error" in news:
            raise _explain(image, news["error"], "broke off")
        layer, detail = news.get("id", ""), news.get("progressDetail") or {}
        if news.get("status") == "Downloading" and "total" in detail:
            layers[layer] = detail.get("current", 0), detail["total"]
        elif news.get("status") == "Download complete" and layer in layers:
            layers[layer] = layers[layer][1], layers[layer][1]
        on_progress(sum(got for got, _ in layers.values()), sum(of for _, of in layers.values()))
    if not has_image(client, image):
        raise _explain(image, "it ended without the image", "broke off")


def _stream(client: DockerClient, image: str) -> Iterator[dict[str, Any]]:
    import docker

    arrivals: queue.Queue[dict[str, Any] | Exception | None] = queue.Queue()

    def fetch() -> None:
        try:
            reference, platform = split_reference(image), platform_of(image)
            for news in client.api.pull(*reference, stream=True, decode=True, platform=platform):
                arrivals.put(news)
            arrivals.put(None)
        except Exception as error:
            arrivals.put(error)

    threading.Thread(target=fetch, daemon=True).start()
    while True:
        try:
            news = arrivals.get(timeout=STALL_SECONDS)
        except queue.Empty:
            raise WobdemoError(
                f"The pull of {image} has stalled: nothing has come for {STALL_SECONDS} s."
                f" Check the network, and try again. {OTHER_WAYS}"
            ) from None
        if news is None:
            return
        if isinstance(news, docker.errors.APIError):
            raise _explain(image, str(news.explanation), "failed")
        if isinstance(news, Exception):
            raise _explain(image, str(news), "broke off")
        yield news


def _explain(image: str, said: str, how: str) -> WobdemoError:
    if re.search(r"schema ?1|manifest\.v1\+(pretty)?j|Image Format v1", said, re.IGNORECASE):
        cause = f"{image} is in the old schema 1 format, which this Docker no longer takes."
        cause += " Its community rebuild is `--image shmuma/miniwob:v2`."
    elif re.search("manifest.* (unknown|not found)|: not found|does not exist|denied", said):
        cause = f"There is no image {image}, here or in its registry ({said}). Check its name."
    else:
        cause = f"The pull of {image} {how}: {said}. Check the network, and try again."
    return WobdemoError(f"{cause} {OTHER_WAYS}")
