"""What is read from a task's files on disk."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import re
from urllib.parse import unquote, urljoin, urlsplit

from wobdemo.core.errors import WobdemoError, cause_of
from wobdemo.core.tasks import Task


def page_hash(task: Task) -> str:
    try:
        return hashlib.sha256(task.page.read_bytes()).hexdigest()
    except OSError as error:
        raise WobdemoError(f"{task.page}: cannot be read: {cause_of(error)}.") from None


@functools.cache
def style_images(task: Task) -> list[str]:
    """The images that the page's styles may call for later, such as icons.

    They are loaded beforehand, since a late one would shift the layout at a different moment in
    each run. A page on disk may not read its own style sheets, so it is done here.
    """
    page = task.page.as_uri()
    links = re.findall(r"""href=["']([^"']+\.css)["']""", _text_at(page))
    return [
        urljoin(source, image)
        for source in [page, *(urljoin(page, link) for link in links)]
        for image in sorted(set(re.findall(_IMAGE, _text_at(source))))
    ]


_IMAGE = r"""url\(["']?([^"'():]+\.(?:png|gif|jpe?g|svg))["']?\)"""


def _text_at(address: str) -> str:
    parts = urlsplit(address)
    if parts.scheme == "file":
        with contextlib.suppress(OSError), open(unquote(parts.path), errors="replace") as file:
            return file.read()
    return ""
