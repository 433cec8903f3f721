"""How the person wants the cockpit to look and to answer keys."""

from contextlib import suppress
from pathlib import Path
from zlib import crc32

from msgspec import Struct, json

from forge_tui.base.files import write_atomically
from forge_tui.base.folders import bundled, cache_folder


class Theme(Struct):
    name: str
    dark: bool
    colours: dict[str, str]
    roles: dict[str, str]  # Rich styles, with their colours filled in.


class Looks(Struct):
    theme: Theme
    keys: dict[str, str]  # Only those that were remapped.
    header: list[str]
    diff: str
    mouse: bool
    problems: list[str]


def opening_looks(root: Path) -> Looks:
    """As they were last time, so that the first screen waits for no parser. The cockpit reads the files later."""
    try:
        return json.decode(_memory(root).read_bytes(), type=Looks)
    except (OSError, ValueError):
        return current_looks(root)


def current_looks(root: Path) -> Looks:
    from forge_tui.ui.looks.files import read_looks  # Kept off the start-up path.

    looks = read_looks(root)
    with suppress(OSError):
        write_atomically(_memory(root), json.encode(looks))
    return looks


def _memory(root: Path) -> Path:
    """Another release may need colours that this one's memory lacks."""
    release = max(path.stat().st_mtime_ns for path in bundled("themes").iterdir())
    return cache_folder() / "looks" / f"{release:x}-{crc32(bytes(root)):08x}.json"
