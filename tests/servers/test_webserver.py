import contextlib
import http.client
import logging
from urllib.parse import urlsplit

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from wobdemo.servers.recorder_page.server import RecorderPage
from wobdemo.sessions.live.display import LiveDisplay


@pytest.fixture(scope="module")
def url():
    with contextlib.closing(RecorderPage(LiveDisplay())) as page:
        yield urlsplit(page.url)


def status(url, path, **headers):
    with contextlib.closing(http.client.HTTPConnection(url.netloc)) as connection:
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status


def test_the_page_needs_its_token_host_and_origin(url, caplog):
    caplog.set_level(logging.DEBUG, "wobdemo.servers")
    assert url.hostname == "127.0.0.1"
    assert status(url, f"/?{url.query}") == 200
    assert status(url, f"/../server.py?{url.query}") == 404
    assert status(url, "/") == status(url, "/?token=%C3%A9") == status(url, "/page.js") == 403
    assert status(url, f"/?{url.query}", Host="elsewhere.test") == 403
    assert status(url, f"/?{url.query}", Origin="http://elsewhere.test") == 403
    for query, origin in [
        ("", f"http://{url.netloc}"),
        (url.query, "http://a.test"),
        (url.query, None),
    ]:
        with (
            pytest.raises(InvalidStatus),
            connect(f"ws://{url.netloc}/socket?{query}", origin=origin, proxy=None),
        ):
            pass
    assert "refused" in caplog.text
    assert url.query.partition("=")[2] not in caplog.text


@pytest.mark.parametrize("size", [9_000, 250_000])
def test_other_programs_cookies_do_no_harm(url, size):
    cookies = {"Cookie": "notebook=" + "x" * size}
    assert status(url, f"/?{url.query}", **cookies) == 200
    address, origin = f"ws://{url.netloc}/socket?{url.query}", f"http://{url.netloc}"
    with connect(address, origin=origin, additional_headers=cookies, proxy=None) as socket:
        assert "waiting" in socket.recv(30)
