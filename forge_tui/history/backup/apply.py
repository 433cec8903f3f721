"""Applying a change to the working files without losing what git does not hold of them. Calls block."""

import stat
from collections.abc import Iterable
from contextlib import suppress

from forge_tui.base.git import Repo
from forge_tui.git.snapshot import changed_files
from forge_tui.git.user_checkout import apply_change
from forge_tui.history.backup.scan import back_up_path
from forge_tui.history.backup.store import BackupStore, FileDelta, FileVersion


def apply_with_backup(repo: Repo, run_id: str, base: str, tree: str) -> str:
    """Applies the step from `base` to `tree`, and returns the backup's record of the files' exact bytes.

    git writes each file afresh through its filters, and knows only whether it is executable. Other permissions are
    put back here.
    """
    paths = [file.path for file in changed_files(repo.git, base, tree)]
    before = back_up_paths(repo, paths)
    apply_change(repo, base, tree)
    delta: FileDelta = {}
    for path, new in back_up_paths(repo, before).items():
        old = before[path]
        if old and new and _kind(old) == _kind(new) and stat.S_ISREG(new.mode):
            (repo.root / path).chmod(stat.S_IMODE(old.mode))
            new = new._replace(mode=old.mode)
        delta[path] = old, new
    return BackupStore(repo).save(run_id, delta)


def back_up_paths(repo: Repo, paths: Iterable[str]) -> dict[str, FileVersion | None]:
    """Copies those files. One that is too large or cannot be read is left out."""
    store, versions = BackupStore(repo), {}
    for path in paths:
        with suppress(OSError):
            versions[path] = back_up_path(store, repo.root, path)
    return versions


def _kind(version: FileVersion) -> tuple[int, int]:
    """Returns all that git knows of a mode."""
    return stat.S_IFMT(version.mode), version.mode & stat.S_IXUSR
