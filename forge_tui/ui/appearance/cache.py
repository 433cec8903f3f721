"""Remembering the appearance between starts."""

from contextlib import suppress
from pathlib import Path
from zlib import crc32

from msgspec import json

from forge_tui.base.files import write_atomically
from forge_tui.base.folders import bundled, cache_folder
from forge_tui.ui.appearance import Appearance


def cached_appearance(root: Path) -> Appearance:
    """Returns the appearance of the last start, so that the first screen waits for no parser."""
    try:
        return json.decode(_cache_file(root).read_bytes(), type=Appearance)
    except (OSError, ValueError):
        return refresh_appearance(root)


def refresh_appearance(root: Path) -> Appearance:
    from forge_tui.ui.appearance.files import read_appearance  # Kept off the start-up path.

    looks = read_appearance(root)
    with suppress(OSError):
        write_atomically(_cache_file(root), json.encode(looks))
    return looks


def _cache_file(root: Path) -> Path:
    """Returns the cache's path. It differs by release, because a newer one may need more colours."""
    release = max(path.stat().st_mtime_ns for path in bundled("themes").iterdir())
    return cache_folder() / "looks" / f"{release:x}-{crc32(bytes(root)):08x}.json"
