import contextlib

import pytest

from tests.support.pages import begin
from wobdemo import WobdemoError
from wobdemo.runtimes.browser import finder
from wobdemo.runtimes.browser.runtime import BrowserRuntime

# As Chromium dies under AppArmor, or for an ordinary user in a container.
NO_SANDBOX = [
    "ERROR:zygote_host_impl_linux.cc:132] No usable sandbox!",
    "FATAL:zygote_host_impl_linux.cc:207] Check failed: . : Operation not permitted (1)",
]


def fake_browser(path, version="156.0.0.0", last_words=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\necho Chromium {version}; echo '{last_words}' >&2; exit 1\n")
    path.chmod(0o755)
    return str(path)


def test_a_browser_before_135_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("WOBDEMO_BROWSER", fake_browser(tmp_path / "new", "135.0.1.2"))
    assert finder.find_browser().version == "135.0.1.2"
    monkeypatch.setenv("WOBDEMO_BROWSER", fake_browser(tmp_path / "old", "134.0.1.2"))
    with pytest.raises(WobdemoError, match=r"is version 134.*135 or later"):
        finder.find_browser()


def test_playwrights_browser_is_found_under_xdg_cache_home(tmp_path, monkeypatch):
    shell = fake_browser(tmp_path / "ms-playwright/chromium_headless_shell-1/linux/headless_shell")
    monkeypatch.delenv("WOBDEMO_BROWSER")
    monkeypatch.delenv("PLAYWRIGHT_BROWSERS_PATH", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    assert finder.find_browser().path == shell


@pytest.mark.parametrize("last_words", NO_SANDBOX)
def test_a_sandbox_that_cannot_start_gets_its_remedy(tmp_path, monkeypatch, last_words):
    monkeypatch.setenv("WOBDEMO_BROWSER", fake_browser(tmp_path / "chrome", last_words=last_words))
    with pytest.raises(WobdemoError, match="WOBDEMO_NO_SANDBOX=1"):
        begin(BrowserRuntime(), "click-test")


@pytest.mark.browser
def test_the_next_browser_is_tried_if_a_sandbox_is_forbidden(tmp_path, monkeypatch):
    real = finder.find_browser()
    forbidden = fake_browser(tmp_path / "headless_shell", last_words=NO_SANDBOX[0])
    monkeypatch.delenv("WOBDEMO_BROWSER", raising=False)
    monkeypatch.setattr(finder, "_candidates", lambda: [forbidden, real.path])
    with contextlib.closing(BrowserRuntime()) as runtime:
        assert runtime.browser.path == forbidden
        assert begin(runtime, "click-test").browser == real.version
        assert runtime.browser == real
