import ctypes
import ctypes.util
import runpy
import unicodedata

import pytest

from tests.support import ROOT, legacy_python, require
from wobdemo import KeyEvent
from wobdemo.core import keys


@pytest.mark.parametrize(
    ("name", "keysym", "key_name"),
    [
        ("lshift", 0xFFE1, "Shift"),
        ("ralt", 0xFFEA, "Alt"),
        ("spacebar", 0x20, " "),
        ("slash", 0x5C, "\\"),
        ("fslash", 0x2F, "/"),
        ("kp7", 0xFFB7, "7"),
        ("f20", 0xFFD1, "F20"),
    ],
)
def test_universes_names(name, keysym, key_name):
    event = KeyEvent.by_name(name)
    assert (event.key, event.key_name) == (keysym, key_name)


@pytest.mark.slow
def test_every_name_gives_universes_own_keysym():
    legacy_python()
    (constants,) = (ROOT / ".legacy").glob("lib/*/site-packages/universe/vncdriver/constants.py")
    theirs = runpy.run_path(str(constants))["KEYMAP"]
    assert len(theirs) == 80
    assert {name: keys.from_name(name) for name in theirs} == theirs


def test_legacy_keysyms_type_what_xkbcommon_says():
    library = ctypes.util.find_library("xkbcommon")
    require(library, "libxkbcommon is not installed")
    to_code_point = ctypes.CDLL(library).xkb_keysym_to_utf32
    # Latin-2, -3 and -4, kana, Arabic, Cyrillic, Greek, Hebrew, Thai and Latin-9.
    scripts = (0x01, 0x02, 0x03, 0x04, 0x05, 0x06, 0x07, 0x0C, 0x0D, 0x13)
    keysyms = [script << 8 | low for script in scripts for low in range(0xA1, 0x100)]
    theirs = {key: chr(to_code_point(key)) for key in keysyms if to_code_point(key)}
    theirs = {key: text for key, text in theirs.items() if unicodedata.category(text) != "Cn"}
    assert len(theirs) > 500
    assert {key: keys.character(key) for key in theirs} == theirs


@pytest.mark.parametrize(
    ("keysym", "letter", "composed"),
    [(0xFE50, "a", "à"), (0xFE51, "e", "é"), (0xFE57, "U", "Ü"), (0xFE5A, "c", "č")],
)
def test_a_dead_key_accents_the_next_letter(keysym, letter, composed):
    assert unicodedata.normalize("NFC", letter + keys.dead_key_accent(keysym)) == composed
    assert keys.dead_key_accent(ord(letter)) is None
