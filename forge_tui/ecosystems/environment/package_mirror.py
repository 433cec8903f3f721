"""Makes one folder of installed packages like another, and touches only what differs. Calls block.

Paths stay strings, since there can be a million.
"""

import os
import shutil
import stat
from collections.abc import Callable
from pathlib import Path

from forge_tui.git.copies import remove_path

# ruff: noqa: PTH102, PTH115, PTH211
_Entry = os.DirEntry[str]
# Tools rewrite the other hidden entries in place: their records, their caches and generated clients.
_HIDDEN_PACKAGES = (".pnpm", ".bin", ".bun", ".store")
CACHES = (".cache", ".vite")
_EARLIEST_REAL_TIME = 10**9  # In 2001. Some installers give every file of every version one date in the 1980s.


def is_package(name: str) -> bool:
    """Whether an entry of a `node_modules` is installed, and not one that tools rewrite."""
    return not name.startswith(".") or name in _HIDDEN_PACKAGES


def mirror_by_copying(source: Path, target: Path, unchanged_since: int | None = None) -> None:
    """Copies the packages that differ in size, time or mode, or that were changed after `unchanged_since`.

    That is a change time, which no command can set back. Entries that are not packages are removed.
    """

    def serves(original: _Entry, copy: _Entry) -> bool:
        theirs, ours = original.stat(follow_symlinks=False), copy.stat(follow_symlinks=False)
        if theirs.st_mode != ours.st_mode or (unchanged_since and ours.st_ctime_ns > unchanged_since):
            return False
        if stat.S_ISDIR(ours.st_mode):
            return True
        is_alike = (theirs.st_size, theirs.st_mtime_ns) == (ours.st_size, ours.st_mtime_ns)
        if is_alike and theirs.st_mtime < _EARLIEST_REAL_TIME and stat.S_ISREG(ours.st_mode):
            return Path(original.path).read_bytes() == Path(copy.path).read_bytes()
        return is_alike

    _mirror(str(source), str(target), serves, shutil.copy2, is_top=True)


def mirror_by_linking(source: Path, target: Path) -> None:
    """Makes the packages' files hard links to those of `source`. Entries that are not packages are removed."""
    start = len(str(source))

    def serves(original: _Entry, copy: _Entry) -> bool:
        if original.is_dir(follow_symlinks=False):
            return original.stat().st_mode == copy.stat(follow_symlinks=False).st_mode
        return original.inode() == copy.inode()

    def link(original: str, place: str) -> None:
        # pnpm's layout puts generated clients in the hidden entries of an inner `node_modules`.
        inner = original[start:].split("/node_modules/")[1:]
        is_shared = all(is_package(rest.partition("/")[0]) for rest in inner)
        (os.link if is_shared else shutil.copy2)(original, place)

    _mirror(str(source), str(target), serves, link, is_top=True)


def _mirror(
    source: str,
    target: str,
    serves: Callable[[_Entry, _Entry], bool],
    make_file: Callable[[str, str], object],
    *,
    is_top: bool = False,
) -> None:
    originals = {entry.name: entry for entry in os.scandir(source) if not is_top or is_package(entry.name)}
    kept = set()
    for copy in list(os.scandir(target)):
        original = originals.get(copy.name)
        if original and (_is_same_link(original, copy) if original.is_symlink() else serves(original, copy)):
            kept.add(copy.name)
        else:
            remove_path(Path(copy.path))
    for name, original in originals.items():
        if original.is_dir(follow_symlinks=False):
            place = f"{target}/{name}"
            if name not in kept:
                os.mkdir(place)
            _mirror(original.path, place, serves, make_file)
            if name not in kept:
                shutil.copymode(original.path, place)
        elif name not in kept and original.is_symlink():
            os.symlink(os.readlink(original.path), f"{target}/{name}")
        elif name not in kept and original.is_file():
            make_file(original.path, f"{target}/{name}")


def _is_same_link(original: _Entry, copy: _Entry) -> bool:
    return copy.is_symlink() and os.readlink(original.path) == os.readlink(copy.path)
