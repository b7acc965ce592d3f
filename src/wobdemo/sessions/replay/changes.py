"""What is different now from when an episode was recorded, apart from the episode itself."""

from wobdemo.core.episode_info import EpisodeStart

_NAMES = {
    "version": "wobdemo",
    "browser": "browser",
    "miniwob": "miniwob",
    "page_sha256": "page",
    "fonts": "fonts",
}


def changes_since(recorded: EpisodeStart, now: EpisodeStart) -> list[str]:
    """Names what is known to have changed, such as "browser" or "page"."""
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
