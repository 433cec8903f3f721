"""Walks a checkout, and copies each file whose exact bytes neither the store nor HEAD has. Calls block."""

import json
import os
import shutil
import stat
import time
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from forge_tui.base.files import MAX_FILE_BYTES
from forge_tui.base.git import Repo
from forge_tui.git.generated_files import has_build_name, has_cache_name, holds_dependencies, is_cache
from forge_tui.history.backup.store import BackupStore, FileVersion, algorithm_of, digest_of

MAX_FOLDER_BYTES = 500 << 20  # These two are for a folder in which git tracks nothing.
MAX_FOLDER_FILES = 20_000
MAX_TOTAL_BYTES = 2 << 30
_VENV_NAMES = frozenset(
    {"bin", "lib", "lib64", "include", "share", "etc", "man", "pyvenv.cfg", ".gitignore", ".lock", ".DS_Store"}
)
_SMALL_BYTES = 1 << 20  # Source files are copied whatever else has been.
_UNSETTLED_NANOSECONDS = 2 * 10**9  # A file this new could change again and keep its timestamps.


class CheckoutScan(NamedTuple):
    """The version of each file of a checkout at one moment."""

    files: dict[str, FileVersion]
    uncopied: list[str]  # Files and folders that are too large to copy, or cannot be read.
    skipped: list[str]  # Folders that can be rebuilt.
    among: list[str] | None = None  # The paths that were looked at, if not all.


def back_up_path(store: BackupStore, root: Path, path: str) -> FileVersion | None:
    """Copies one file, link or folder, following no link on the way. Raises OSError if it is too large."""
    place = root / path
    if not os.path.lexists(place) or any((root / above).is_symlink() for above in Path(path).parents[:-1]):
        return None
    status = place.lstat()
    if not _has_content(status):
        return FileVersion(status.st_mode)
    if status.st_size > MAX_FILE_BYTES:
        raise OSError(f"{path} is too large to copy")
    return FileVersion(status.st_mode, store.put(_content(place, status)))


class CheckoutScanner:
    """Scans and copies the checkout, for one turn of a chat.

    After the first scan, a file that has not changed costs one `stat`.
    """

    def __init__(self, repo: Repo, store: BackupStore) -> None:
        self._root, self._git_folder, self._store = repo.root, str(repo.common_dir), store
        self._blobs: set[str] = set()
        self._tracked: set[str] = set()  # Files, and the folders above them.
        for entry in os.fsdecode(repo.git.run("ls-tree", "-rtz", "HEAD").stdout).split("\0")[:-1]:
            details, _, path = entry.partition("\t")
            self._blobs.add(details.rpartition(" ")[2])
            self._tracked.add(path)
        self._algorithm = algorithm_of(next(iter(self._blobs), ""))
        self._known = self._read_index()
        self._oversized: set[str] = set()
        self._seen: dict[str, tuple[str, str]] = {}
        self._room = self._settled_before = 0

    def scan(self) -> CheckoutScan:
        self._seen, self._settled_before = {}, time.time_ns() - _UNSETTLED_NANOSECONDS
        self._room = min(MAX_TOTAL_BYTES, shutil.disk_usage(self._git_folder).free // 2)
        found = CheckoutScan({}, [], [])
        self._walk_tracked("", found)
        if self._seen != self._known:
            self._known = self._seen
            self._store.write(self._store.index, json.dumps(self._known))
        return found

    def _walk_tracked(self, folder: str, found: CheckoutScan) -> None:
        for path, status in self._entries(folder, found):
            if stat.S_ISDIR(status.st_mode) and path not in self._tracked:
                self._take_folder(path, status, found)
            elif path != ".git":
                self._take(path, status, found)
                if stat.S_ISDIR(status.st_mode):
                    self._walk_tracked(f"{path}/", found)

    def _take_folder(self, top: str, top_status: os.stat_result, found: CheckoutScan) -> None:
        """Copies an untracked folder. It is measured first, and is left as a whole if it is too large."""
        if top == ".git":
            return
        entries, size = [(top, top_status)], 0
        for path, status in entries:  # The list grows as folders are opened.
            size += min(status.st_size, MAX_FILE_BYTES)
            if top in self._oversized or size > MAX_FOLDER_BYTES or len(entries) > MAX_FOLDER_FILES:
                self._oversized.add(top)
                self._leave(top, found)
                return
            if stat.S_ISDIR(status.st_mode):
                entries += self._entries(f"{path}/", found)
        for path, status in entries:
            self._take(path, status, found)

    def _entries(self, folder: str, found: CheckoutScan) -> list[tuple[str, os.stat_result]]:
        """Those of one folder, without what can be rebuilt."""
        entries = []
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
            for entry in list(os.scandir(f"{self._root}/{folder}")):
                path = folder + entry.name
                with suppress(FileNotFoundError, PermissionError):
                    if path in self._tracked or not self._is_skipped(entry):
                        entries.append((path, entry.stat(follow_symlinks=False)))
                    elif entry.is_dir(follow_symlinks=False):
                        found.skipped.append(path)
        return entries

    def _is_skipped(self, entry: os.DirEntry[str]) -> bool:
        if not entry.is_dir(follow_symlinks=False):
            return has_cache_name(entry.name)
        folder = Path(entry.path)
        return entry.path == self._git_folder or is_cache(folder) or _holds_only_dependencies(folder)

    def _take(self, path: str, status: os.stat_result, found: CheckoutScan) -> None:
        if stat.S_ISDIR(status.st_mode):
            found.files[path] = FileVersion(status.st_mode)
        elif _has_content(status):
            try:
                digest = self._copy(path, status)
            except FileNotFoundError:  # It went while we looked.
                return
            except PermissionError:
                digest = ""
            if digest:
                found.files[path] = FileVersion(status.st_mode, digest)
            else:
                self._leave(path, found)

    def _leave(self, path: str, found: CheckoutScan) -> None:
        """Notes a path that has no copy.

        Large build output stays unprotected, or no build could run. A log cannot be made again.
        """
        places = (PurePosixPath(path), *PurePosixPath(path).parents)
        is_output = any(has_build_name(place.name) and str(place) not in self._tracked for place in places)
        (found.skipped if is_output and not path.endswith(".log") else found.uncopied).append(path)

    def _copy(self, path: str, status: os.stat_result) -> str:
        """Returns the file's digest, or nothing if there is no room for it."""
        stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"
        known_stamp, digest = self._known.get(path, ("", ""))
        if known_stamp != stamp:
            if status.st_size > min(MAX_FILE_BYTES, max(self._room, _SMALL_BYTES)):
                return ""
            content = _content(self._root / path, status)
            digest = digest_of(content, self._algorithm)
            if digest not in self._blobs:
                self._store.put(content, digest)
        if digest not in self._blobs:
            self._room -= status.st_size
        if status.st_ctime_ns < self._settled_before:
            self._seen[path] = stamp, digest
        return digest

    def _read_index(self) -> dict[str, tuple[str, str]]:
        """Returns the cached digests, without the files whose bytes were in an earlier HEAD and are nowhere now."""
        try:
            entries = json.loads(self._store.index.read_bytes())
        except (OSError, ValueError):
            return {}
        return {
            path: (stamp, digest)
            for path, (stamp, digest) in entries.items()
            if digest in self._blobs or self._store.path_of(digest).exists()
        }


def _holds_only_dependencies(folder: Path) -> bool:
    """Whether the folder has nothing but installed packages.

    `python -m venv .` makes a venv of a folder that has source in it. Only the venv's own parts count then.
    """
    if (folder / "pyvenv.cfg").exists():
        return all(entry.name in _VENV_NAMES for entry in folder.iterdir())
    return holds_dependencies(folder) or (folder.name in _VENV_NAMES and (folder.parent / "pyvenv.cfg").exists())


def _has_content(status: os.stat_result) -> bool:
    return stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)


def _content(place: Path, status: os.stat_result) -> bytes:
    return os.fsencode(os.readlink(place)) if stat.S_ISLNK(status.st_mode) else place.read_bytes()  # noqa: PTH115
