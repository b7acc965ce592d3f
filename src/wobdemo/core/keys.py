"""X11 keysyms, and what browsers and Universe call them."""

BACKSPACE, TAB, ENTER, ESCAPE, DELETE = 0xFF08, 0xFF09, 0xFF0D, 0xFF1B, 0xFFFF
SHIFT, CONTROL, META, ALT = 0xFFE1, 0xFFE3, 0xFFE7, 0xFFE9
UNKNOWN = 0xFFFFFF
"""X11's VoidSymbol: a key was struck, but the format does not say which."""

_UNICODE = 0x01000000

# keysym: the browser's name for the key, and its Windows virtual key code.
NAMED: dict[int, tuple[str, int]] = {
    BACKSPACE: ("Backspace", 8),
    TAB: ("Tab", 9),
    ENTER: ("Enter", 13),
    ESCAPE: ("Escape", 27),
    DELETE: ("Delete", 46),
    0xFF50: ("Home", 36),
    0xFF51: ("ArrowLeft", 37),
    0xFF52: ("ArrowUp", 38),
    0xFF53: ("ArrowRight", 39),
    0xFF54: ("ArrowDown", 40),
    0xFF55: ("PageUp", 33),
    0xFF56: ("PageDown", 34),
    0xFF57: ("End", 35),
    0xFF63: ("Insert", 45),
    SHIFT: ("Shift", 16),
    CONTROL: ("Control", 17),
    0xFFE5: ("CapsLock", 20),
    META: ("Meta", 91),
    ALT: ("Alt", 18),
    **{0xFFBE + n: (f"F{n + 1}", 112 + n) for n in range(12)},
}

# Right-hand modifiers and the keypad, which mean the same as another key.
_TWINS = {
    0xFFE2: SHIFT,
    0xFFE4: CONTROL,
    0xFFE8: META,
    0xFFEB: META,
    0xFFEC: META,
    0xFFEA: ALT,
    0xFE20: TAB,
    0xFF8D: ENTER,
    0xFF9E: 0xFF63,
    0xFF9F: DELETE,
    **{0xFF95 + n: 0xFF50 + n for n in range(8)},
    **{0xFF80 + ord(sign): ord(sign) for sign in " *+,-./0123456789="},
}

_BY_NAME = {name.lower(): keysym for keysym, (name, _) in NAMED.items()} | {
    "bsp": BACKSPACE,
    "return": ENTER,
    "esc": ESCAPE,
    "ins": 0xFF63,
    "del": DELETE,
    "left": 0xFF51,
    "up": 0xFF52,
    "right": 0xFF53,
    "down": 0xFF54,
    "pgup": 0xFF55,
    "pgdn": 0xFF56,
    "space": ord(" "),
    "ctrl": CONTROL,
}

# The characters on each key, its `code`, and its Windows virtual key code.
US_KEYBOARD = [
    (" ", "Space", 32), (";:", "Semicolon", 186), ("=+", "Equal", 187), (",<", "Comma", 188),
    ("-_", "Minus", 189), (".>", "Period", 190), ("/?", "Slash", 191), ("`~", "Backquote", 192),
    ("[{", "BracketLeft", 219), ("\\|", "Backslash", 220), ("]}", "BracketRight", 221),
    ("'\"", "Quote", 222),
    *((f"{n}{sign}", f"Digit{n}", 48 + n) for n, sign in enumerate(")!@#$%^&*(")),
    *((chr(n).lower() + chr(n), f"Key{chr(n)}", n) for n in range(65, 91)),
]  # fmt: skip

MODIFIERS = frozenset({SHIFT, CONTROL, META, ALT})


def canonical(keysym: int) -> int:
    return _TWINS.get(keysym, keysym)


def from_name(name: str) -> int | None:
    """The keysym of a character, or of a name such as "Enter" or "ctrl"."""
    if len(name) != 1:
        return _BY_NAME.get(name.lower())
    code = {"\n": ENTER, "\t": TAB}.get(name)
    return code or (ord(name) if ord(name) <= 0xFF else _UNICODE + ord(name))


def character(keysym: int) -> str | None:
    """What the key types, if anything."""
    keysym = canonical(keysym)
    if 0x20 <= keysym <= 0x7E or 0xA0 <= keysym <= 0xFF:
        return chr(keysym)
    if keysym == 0x20AC:  # The one older keysym beyond Latin-1 on Western keyboards.
        return "€"
    code = keysym - _UNICODE
    if 0xA0 <= code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF:
        return chr(code)
    return None


def name_of(keysym: int) -> str | None:
    """The browser's `key` value: a character, or a name such as "ArrowLeft"."""
    named = NAMED.get(canonical(keysym))
    return named[0] if named else character(keysym)
