"""A run's changes to `.gsd/`, which stay with the run until they ship. Readers see them in a copy of the folder."""

import os
import shutil
import tempfile
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from forge_tui.base.files import write_atomically
from forge_tui.base.git import Git

GSD_FOLDER = ".gsd"
_SPACED = "\n\x1e\n"  # To git, changes to neighbouring lines conflict, such as a tick above a dropped slice.
_COPIED = (".md", ".json", "SCHEMA-VERSION")


class PendingRecord(Struct):
    """A `.gsd/` file that a run has written and not yet shipped."""

    task: str  # It ships with this one.
    versions: list[str]  # The file as it was found, then each text that the run gave it.
    missed_by: list[str] = []  # The slices that were committed before its latest text, and so do not bring it.

    def onto(self, current: str) -> str:
        """Returns the run's text, with whatever a person has changed since.

        Where both changed a line, the person's stays.
        """
        if current in self.versions or not current:
            return self.versions[-1]
        texts = {"ours": self.versions[-1], "found": self._ancestor_of(current), "theirs": current}
        with tempfile.TemporaryDirectory(prefix="forge-tui-") as folder:
            for name, text in texts.items():
                Path(folder, name).write_bytes(text.replace("\n", _SPACED).encode())
            merged = Git(Path(folder)).raw("merge-file", "-p", "--theirs", "ours", "found", "theirs").decode()
        return merged.replace(_SPACED[1:], "")

    def _ancestor_of(self, current: str) -> str:
        """Returns the version that `current` came from. A file that the run made can only come from one of its own."""
        lines = set(current.splitlines())
        return self.versions[0] or min(self.versions, key=lambda text: len(lines ^ set(text.splitlines())))


def keeps_records(root: Path) -> bool:
    """Whether the project has a `.gsd/` for plans and notes. One that only holds prefs does not ask for them."""
    if not (root / GSD_FOLDER).is_dir():
        return False
    names = [path.name for path in (root / GSD_FOLDER).iterdir()]
    settings = [name for name in names if name.endswith(".jsonc")]
    return not settings or bool(set(names) - {*settings, ".gitignore", ".DS_Store"})


def read_text_or_empty(path: Path) -> str:
    """Returns the file's text with its BOM and line ends, or nothing if there is no such file."""
    return path.read_bytes().decode(errors="replace") if path.is_file() else ""


def refresh_records_view(root: Path, view: Path, records: Mapping[str, PendingRecord]) -> None:
    """Makes `view/.gsd` the checkout's folder with `records` on top. Unchanged files are left, to keep caches warm."""
    wanted = _stamps(root)
    present = _stamps(view)
    for path in present.keys() - wanted.keys() - records.keys():
        (view / path).unlink(missing_ok=True)
    for path, stamp in wanted.items():
        if path not in records and present.get(path) != stamp:
            (view / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(root / path, view / path)
    for path, record in records.items():
        text = record.onto(read_text_or_empty(root / path))
        if text != read_text_or_empty(view / path):
            write_atomically(view / path, text)
    (view / GSD_FOLDER).mkdir(parents=True, exist_ok=True)


def _stamps(root: Path) -> dict[str, tuple[int, int]]:
    stamps, folders = {}, [GSD_FOLDER] if (root / GSD_FOLDER).is_dir() else []
    while folders:
        folder = folders.pop()
        for entry in os.scandir(root / folder):
            if entry.is_dir(follow_symlinks=False):
                folders.append(f"{folder}/{entry.name}")
            elif entry.name.endswith(_COPIED) and entry.is_file(follow_symlinks=False):
                stamps[f"{folder}/{entry.name}"] = (entry.stat().st_size, entry.stat().st_mtime_ns)
    return stamps
