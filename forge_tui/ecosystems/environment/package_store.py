"""Installed packages, such as `node_modules`, for a folder of ours. Calls block.

The gate's checkouts share the files of one private copy through hard links, and never those of the user.
"""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock

from forge_tui.base.digests import digest
from forge_tui.base.files import write_atomically
from forge_tui.git.copies import clear_destination, copy_in, remove_path

# ruff: noqa: PTH102, PTH115, PTH208, PTH211
# Tools rewrite the other hidden entries in place: their records, their caches and generated clients.
_HIDDEN_PACKAGES = (".pnpm", ".bin", ".bun", ".store")
_CACHES = (".cache", ".vite")


def copy_packages(source: Path, folder: Path, name: str) -> None:
    """Gives `folder` its own copy of what `source` has at `name`."""
    copy_in(source, folder, name)
    for cache in _CACHES:
        remove_path(folder / name / cache)
    _redirect_links(source, folder, name)


def link_packages(store: Path, source: Path, folder: Path, name: str) -> None:
    """Gives `folder` what `source` has at `name`, by way of a copy in `store` that lasts from task to task."""
    home = store / digest(name)
    home.mkdir(parents=True, exist_ok=True)
    original, copy, seal = source / name, home / name, home / ".seal"
    with FileLock(home / ".lock"):
        wanted = _state(original)
        if not seal.exists() or seal.read_text() != wanted + _state(copy):
            seal.unlink(missing_ok=True)
            copy_in(source, home, name)
            write_atomically(seal, wanted + _state(copy))
        try:
            _link_tree(copy, clear_destination(folder, name))
        except OSError:  # The store is on another file system, or on one that has no hard links.
            copy_packages(source, folder, name)
            return
    for entry in os.listdir(original):
        if not _is_shared(entry) and entry not in _CACHES:
            copy_in(original, folder / name, entry)
    _redirect_links(source, folder, name)


def _redirect_links(source: Path, folder: Path, name: str) -> None:
    """Makes links to workspace packages lead to the folder's own code, and other links to where they did."""
    packages = folder / name
    for link in [*packages.glob("*"), *packages.glob("@*/*"), *packages.glob(".bin/*")]:
        if link.is_symlink():
            meant = Path(os.path.normpath(source / link.parent.relative_to(folder) / link.readlink()))
            if link.readlink().is_absolute() or not meant.is_relative_to(source):
                link.unlink()
                link.symlink_to(folder / meant.relative_to(source) if meant.is_relative_to(source) else meant)


def _link_tree(source: Path, target: Path) -> None:
    target.mkdir()
    start = len(str(source))
    for entry in _shared_entries(source):
        place = f"{target}{entry.path[start:]}"
        if entry.is_symlink():
            os.symlink(os.readlink(entry.path), place)
        elif entry.is_dir():
            os.mkdir(place)
        elif _is_generated(entry.path[start:]):
            shutil.copy2(entry.path, place)
        else:
            os.link(entry.path, place)


def _is_generated(path: str) -> bool:
    """Whether a file is in a hidden entry of an inner `node_modules`, where pnpm's layout puts generated clients."""
    inner = path.split("/node_modules/")[1:]
    return any(not _is_shared(rest.partition("/")[0]) for rest in inner)


def _state(folder: Path) -> str:
    """Returns a digest that changes when the user installs something, or a check writes into a shared file."""
    entries = _shared_entries(folder) if folder.is_dir() else ()
    found = ((entry.path, entry.stat(follow_symlinks=False)) for entry in entries)
    return digest(sorted((path, stat.st_size, stat.st_mtime_ns, stat.st_mode) for path, stat in found))


def _shared_entries(folder: Path) -> Iterator[os.DirEntry[str]]:
    """Yields each folder before what it holds. Paths stay strings, since there can be a million."""
    pending = [entry for entry in os.scandir(folder) if _is_shared(entry.name)]
    while pending:
        entry = pending.pop()
        yield entry
        if entry.is_dir(follow_symlinks=False):
            pending += os.scandir(entry.path)


def _is_shared(name: str) -> bool:
    return not name.startswith(".") or name in _HIDDEN_PACKAGES
