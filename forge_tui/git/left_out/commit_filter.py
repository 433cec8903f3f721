"""Decides which new files stay out of a commit: secrets, large files, caches and nested repositories."""

from collections.abc import Collection
from pathlib import Path, PurePosixPath

from forge_tui.base.files import is_within
from forge_tui.base.redaction.secret_names import is_secret_path
from forge_tui.base.redaction.secret_values import is_template_file
from forge_tui.git.generated_files import holds_dependencies, is_cache

MAX_NEW_FILE_BYTES = 20 * 1024 * 1024
REPOSITORY = "is a git repository of its own"
DEPENDENCIES = "holds installed dependencies"
SECRET = "looks like a secret"
LARGE = f"is larger than {MAX_NEW_FILE_BYTES >> 20} MB"
_CACHE = ""  # Nobody needs to hear about a cache.


class CommitFilter:
    """Decides which new files stay out of a commit, and remembers those that a person should hear about."""

    def __init__(self, folder: Path, skip: Collection[str]) -> None:
        self.left_out: dict[str, str] = {}
        self._folder = folder
        self._skip = skip
        self._excluded = dict.fromkeys(skip, True)

    def is_replaceable(self, path: str) -> bool:
        """Whether we put it there, or a tool can make it again."""
        place = self._folder / path
        return is_within(path, self._skip) or is_cache(place) or holds_dependencies(place)

    def excludes(self, path: str) -> bool:
        """Whether the path, or a folder above it, stays out of the commit."""
        new = PurePosixPath(path)
        outermost_first = [*reversed(new.parents[:-1]), new]
        return any(self._excludes_one(str(part)) for part in outermost_first)

    def _excludes_one(self, path: str) -> bool:
        if path not in self._excluded:
            reason = self._reason(self._folder / path, path)
            self._excluded[path] = reason is not None
            if reason:
                self.left_out[path] = reason
        return self._excluded[path]

    def _reason(self, file: Path, path: str) -> str | None:
        """Returns why the file stays out, or None if it belongs in the commit."""
        if holds_dependencies(file):
            return DEPENDENCIES
        if is_cache(file):
            return _CACHE
        if (file / ".git").exists() and not file.is_symlink():
            return REPOSITORY
        if not file.is_dir() and is_secret_path(path) and not is_template_file(self._folder, path):
            return SECRET
        if file.is_file() and file.lstat().st_size > MAX_NEW_FILE_BYTES:
            return LARGE
        return None
