"""Installed packages, such as `node_modules`, for a folder of ours. Calls block.

A worktree gets a copy of its own. The gate's checkouts share the files of one private copy through hard links, and
never those of the user. Both kinds are taken back when a task ends, and serve the next once they have been repaired.
"""

import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import Literal, get_args

from filelock import FileLock

from forge_tui.base.digests import digest
from forge_tui.base.folders import cache_folder
from forge_tui.ecosystems.environment.package_mirror import CACHES, is_package, mirror_by_copying, mirror_by_linking
from forge_tui.git.copies import clear_destination, copy_in, remove_path

_Kind = Literal["copied", "linked"]
_MOST_SPARES = 4  # Of each kind.
_UNUSED_SECONDS = 14 * 24 * 60 * 60


class PackageStore:
    """Lends one repository's packages to the folders of the task whose home is `home`.

    Each loan is a folder in `home` that no confined command can write to. Its link `place` leads to the packages, and
    the time of its file `sealed` is when they were last as they should be.
    """

    def __init__(self, root: Path, home: Path) -> None:
        self._store = cache_folder() / "packages" / digest(root)
        self._loans = home / "packages"

    def lend_copy(self, source: Path, folder: Path, name: str) -> None:
        """Gives `folder` its own copy of what `source` has at `name`."""
        place = self._clear(folder, name)
        if not self._reuse("copied", name, place, lambda spare, since: mirror_by_copying(source / name, spare, since)):
            copy_in(source, folder, name)
        self._finish("copied", source, folder, name)

    def lend_links(self, source: Path, folder: Path, name: str) -> None:
        """Gives `folder` what `source` has at `name`, by way of the shared copy."""
        shelf, place = self._shelf(name), self._clear(folder, name)
        shared = shelf / name
        with FileLock(shelf / ".lock"):
            if not shared.is_dir():
                copy_in(source, shelf, name)
            mirror_by_copying(source / name, shared)  # The user installs things, and a check can write through a link.
            try:
                if not self._reuse("linked", name, place, lambda spare, _: mirror_by_linking(shared, spare)):
                    place.mkdir()
                    mirror_by_linking(shared, place)
            except OSError:  # The store is on another file system, or on one that has no hard links.
                self.lend_copy(source, folder, name)
                return
        self._finish("linked", source, folder, name)

    def take_back(self) -> None:
        """Keeps all the task's packages as spares. Nothing may be running in its folders."""
        for kind in get_args(_Kind):  # A spare whose repair was cut short is no loan, and holds a command's files.
            for loan in self._loans.glob(f"*/{kind}/*"):
                self._take_back(loan)
        _remove_unused(self._store.parent)

    def _shelf(self, name: str) -> Path:
        shelf = self._store / digest(name)
        shelf.mkdir(parents=True, exist_ok=True)
        os.utime(shelf)
        return shelf

    def _loan(self, kind: _Kind, folder: Path, name: str) -> Path:
        return self._loans / digest(name) / kind / digest(folder, name)

    def _clear(self, folder: Path, name: str) -> Path:
        for kind in get_args(_Kind):  # No search, since another thread may be removing a spare beside the loans.
            self._take_back(self._loan(kind, folder, name))
        return clear_destination(folder, name)

    def _reuse(self, kind: _Kind, name: str, place: Path, repair: Callable[[Path, int], None]) -> bool:
        """Repairs a spare and moves it to `place`. Returns False if there is none, or it is beyond repair."""
        claimed = self._loans / f"repairing-{digest(place)}"
        self._loans.mkdir(parents=True, exist_ok=True)
        for spare in (self._shelf(name) / ".spares" / kind).glob("*"):
            try:
                spare.rename(claimed)  # Of two tasks that start together, one gets it.
                repair(claimed / "files", (claimed / "sealed").stat().st_mtime_ns)
                (claimed / "files").rename(place)
                return True
            except OSError:
                continue
            finally:
                shutil.rmtree(claimed, ignore_errors=True)
        return False

    def _finish(self, kind: _Kind, source: Path, folder: Path, name: str) -> None:
        """Adds what is not a package, and records the loan."""
        for entry in (source / name).iterdir():
            if entry.name in CACHES:
                remove_path(folder / name / entry.name)
            elif not is_package(entry.name) and not os.path.lexists(folder / name / entry.name):
                copy_in(source / name, folder / name, entry.name)
        _redirect_links(source, folder, name)
        loan = self._loan(kind, folder, name)
        loan.mkdir(parents=True)
        (loan / "sealed").touch()
        (loan / "place").symlink_to((folder / name).resolve())

    def _take_back(self, loan: Path) -> None:
        """Makes a loan a spare. That only saves time, so it may fail."""
        spares = self._store / loan.parent.parent.name / ".spares" / loan.parent.name
        with suppress(OSError):
            place = (loan / "place").readlink()
            # A command may have put a link there, or above it, that leads to somebody else's files.
            if os.path.realpath(place) == str(place) and place.is_dir() and len([*spares.glob("*")]) < _MOST_SPARES:
                spares.mkdir(parents=True, exist_ok=True)
                (loan / "place").unlink()
                place.rename(loan / "files")
                loan.rename(spares / digest(loan, time.time_ns()))
        shutil.rmtree(loan, ignore_errors=True)


def _remove_unused(stores: Path) -> None:
    """Removes the packages of every project that no task has used for two weeks."""
    for shelf in stores.glob("*/*"):
        with suppress(OSError):
            if time.time() - shelf.stat().st_mtime > _UNUSED_SECONDS:
                shutil.rmtree(shelf.rename(mkdtemp(dir=shelf.parent)))  # Moved first, so that nobody gets half of it.


def _redirect_links(source: Path, folder: Path, name: str) -> None:
    """Makes links to workspace packages lead to the folder's own code, and other links to where they did."""
    packages = folder / name
    for link in [*packages.glob("*"), *packages.glob("@*/*"), *packages.glob(".bin/*")]:
        if link.is_symlink():
            meant = Path(os.path.normpath(source / link.parent.relative_to(folder) / link.readlink()))
            if link.readlink().is_absolute() or not meant.is_relative_to(source):
                link.unlink()
                link.symlink_to(folder / meant.relative_to(source) if meant.is_relative_to(source) else meant)
