"""Exact copies of a checkout's files, and the records of what changed. Calls block.

They are plain files in forge-tui's private folder, so no git filter changes them, no `git gc` takes them and no push
sends them.
"""

import hashlib
import json
import os
import stat
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from forge_tui.base.errors import ForgeError
from forge_tui.base.files import write_atomically
from forge_tui.base.git import Repo

_BLOBS_AT_ONCE = 200


class FileVersion(NamedTuple):
    """A file, link or folder. `digest` is git's id for the raw bytes, and a folder has none."""

    mode: int
    digest: str = ""

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)


# For each path, its version before and after. None stands for nothing there.
FileDelta = dict[str, tuple[FileVersion | None, FileVersion | None]]


def digest_of(content: bytes, algorithm: str = "sha1") -> str:
    hashed = hashlib.new(algorithm, b"blob %d\0" % len(content))
    hashed.update(content)
    return hashed.hexdigest()


def algorithm_of(digest: str) -> str:
    return "sha256" if len(digest) == 64 else "sha1"


class BackupStore:
    """The folder of exact copies, each named by its digest, and of the records of changes."""

    def __init__(self, repo: Repo) -> None:
        self.folder = repo.private_folder / "backup"
        self.index = self.folder / "index.json"  # A cache of digests, so that unchanged files are not read again.
        self._repo = repo
        self._contents, self._records = self.folder / "contents", self.folder / "records"

    def path_of(self, digest: str) -> Path:
        return self._contents / digest

    def put(self, content: bytes, digest: str = "") -> str:
        digest = digest or digest_of(content)
        if not self.path_of(digest).exists():
            self.write(self.path_of(digest), content)
        return digest

    def write(self, file: Path, content: str | bytes) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(file, content)

    def read(self, version: FileVersion | None) -> bytes:
        return self.path_of(version.digest).read_bytes() if version and version.digest else b""

    def save(self, run_id: str, delta: FileDelta) -> str:
        """Saves a record of the change, and returns its name.

        Contents that only git had are copied now, since its history can change.
        """
        wanted = sorted(digest for digest in _digests(delta) if not self.path_of(digest).exists())
        for start in range(0, len(wanted), _BLOBS_AT_ONCE):
            for digest, content in self._repo.git.contents(wanted[start : start + _BLOBS_AT_ONCE]).items():
                if digest_of(content, algorithm_of(digest)) == digest:
                    self.put(content, digest)
        name = f"{run_id}.{os.urandom(4).hex()}"
        self.write(self._records / name, json.dumps(delta))  # Unlike msgspec, `json` takes names that are not UTF-8.
        return name

    def load(self, name: str) -> FileDelta:
        """Returns a record. Raises a ForgeError unless it and all of its copies are there."""
        try:
            delta = self._decode(self._records / name)
            for digest in _digests(delta):
                self.path_of(digest).stat()
        except (OSError, ValueError) as error:
            raise ForgeError(
                f"The copies of that turn's files cannot be read: {error}.", "`forge-tui show` has its edits."
            ) from error
        return delta

    def keep_only(self, run_ids: Collection[str], needed: Iterable[str]) -> None:
        """Removes the records of other runs, and each copy that no remaining record and none of `needed` names.

        No run may be live, since a chat counts on the copies that it has made.
        """
        keep = set(needed)
        for record in self._records.glob("[!.]*"):
            if record.stem not in run_ids:
                record.unlink()
            else:
                keep |= _digests(self._decode(record))
        self.index.unlink(missing_ok=True)
        for copy in self._contents.glob("*"):
            if copy.name not in keep:
                copy.unlink()

    def _decode(self, record: Path) -> FileDelta:
        sides = json.loads(record.read_bytes())
        return {path: (old and FileVersion(*old), new and FileVersion(*new)) for path, (old, new) in sides.items()}


def _digests(delta: FileDelta) -> set[str]:
    return {version.digest for sides in delta.values() for version in sides if version and version.digest}
