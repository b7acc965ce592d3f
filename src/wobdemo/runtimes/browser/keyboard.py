"""Turns keysyms into the key events that Chromium takes."""

from __future__ import annotations

from typing import Any

from wobdemo.core import keys
from wobdemo.core.events import KeyEvent

_MODIFIER_BITS = {keys.ALT: 1, keys.CONTROL: 2, keys.META: 4, keys.SHIFT: 8}

# On macOS these chords do nothing unless the command is named.
_COMMANDS = {"a": "selectAll", "c": "copy", "v": "paste", "x": "cut", "z": "undo", "y": "redo"}

_PLACES = {sign: (code, number) for signs, code, number in keys.US_KEYBOARD for sign in signs}


class Keyboard:
    def __init__(self) -> None:
        self._held: set[int] = set()

    @property
    def modifiers(self) -> int:
        return sum({_MODIFIER_BITS.get(keys.canonical(keysym), 0) for keysym in self._held})

    def translate(self, event: KeyEvent) -> dict[str, Any] | None:
        """Parameters for Input.dispatchKeyEvent, or None for a key that browsers do not know."""
        keysym, name = keys.canonical(event.key), keys.name_of(event.key)
        if name is None:
            return None
        repeat = event.down and event.key in self._held
        (self._held.add if event.down else self._held.discard)(event.key)
        if keysym in keys.NAMED:
            code = f"{name}Left" if keysym in keys.MODIFIERS else name
            number, text = keys.NAMED[keysym][1], "\r" if keysym == keys.ENTER else ""
        else:
            (code, number), text = _PLACES.get(name, ("", 0)), name
        modifiers = self.modifiers
        params: dict[str, Any] = {"key": name, "code": code, "windowsVirtualKeyCode": number}
        if not event.down:
            return {**params, "type": "keyUp", "modifiers": modifiers}
        if modifiers & 2 and not modifiers & 1:
            text = ""
            if command := _COMMANDS.get(name.lower()):
                params["commands"] = ["redo" if command == "undo" and modifiers & 8 else command]
        elif text and not (text.isascii() and text.isalnum()):
            modifiers &= ~3  # AltGr, or Option on a Mac, only chose the character.
        kind = "keyDown" if text else "rawKeyDown"
        return {**params, "type": kind, "text": text, "modifiers": modifiers, "autoRepeat": repeat}
