"""Noticing that a file of prefs has changed, cheaply enough to do before every step of an agent."""

from collections.abc import Iterable
from pathlib import Path

from forge_tui.prefs.files.locations import possible_files
from forge_tui.prefs.grants import TRUSTED, grants_folder


class PrefsStamp:
    """The times and sizes of a repository's files of prefs, and of the trust in them, as they were when it was made."""

    def __init__(self, root: Path) -> None:
        self._paths = [*possible_files(root), grants_folder(root) / TRUSTED]
        self._stamps = _stamps_of(self._paths)

    def is_current(self) -> bool:
        return _stamps_of(self._paths) == self._stamps


def _stamps_of(paths: Iterable[Path]) -> dict[Path, tuple[int, int]]:
    stamps = {}
    for path in paths:
        try:
            status = path.stat()
        except OSError:
            continue
        stamps[path] = status.st_mtime_ns, status.st_size
    return stamps
