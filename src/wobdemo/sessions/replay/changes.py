"""What is different now from when an episode was recorded, apart from the episode itself."""

from wobdemo.core.episode_info import EpisodeStart

_NAMES = {
    "version": "wobdemo",
    "browser": "browser",
    "miniwob": "miniwob",
    "page_sha256": "page",
    "fonts": "fonts",
}
_TEXT_HASH = " #"


def has_text_hash(start: EpisodeStart) -> bool:
    """Whether `fonts` ends with a hash of drawn text, which older recordings lack.

    Two machines may give text the same widths, and still hint or smooth it differently.
    """
    return _TEXT_HASH in (start.fonts or "")


def changes_since(recorded: EpisodeStart, now: EpisodeStart) -> list[str]:
    """Names what is known to have changed, such as "browser" or "page"."""
    if now.fonts and not has_text_hash(recorded):
        now = now._replace(fonts=now.fonts.partition(_TEXT_HASH)[0])
    return [
        name
        for key, name in _NAMES.items()
        if getattr(recorded, key) not in (None, getattr(now, key))
    ]


def why_pixels_may_differ(recorded: EpisodeStart, now: EpisodeStart) -> str | None:
    """Why a true episode might be drawn differently now, or None if it must look the same."""
    if recorded.browser is None or recorded.fonts is None:
        return "the recording does not name its browser and fonts"
    # A new version of wobdemo must draw pages as the last one did.
    changed = [name for name in changes_since(recorded, now) if name != "wobdemo"]
    return f"the {' and '.join(changed)} changed since the recording" if changed else None
