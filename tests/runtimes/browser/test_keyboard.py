import pytest

from wobdemo import KeyEvent
from wobdemo.runtimes.browser.keyboard import Keyboard

CONTROL, META, SHIFT = 2, 4, 8  # The bits of the DevTools protocol.


@pytest.mark.parametrize(("platform", "bit"), [("linux", CONTROL), ("darwin", META)])
def test_ctrl_click_uses_the_key_that_extends_a_selection_there(monkeypatch, platform, bit):
    keyboard = Keyboard()
    for name in ("ctrl", "shift"):
        keyboard.translate(KeyEvent.by_name(name))
    monkeypatch.setattr("sys.platform", platform)
    assert (keyboard.pointer_modifiers, keyboard.modifiers) == (bit | SHIFT, CONTROL | SHIFT)
