"""Applying a change to the working files without losing what git does not hold of them. Calls block."""

import stat
from collections.abc import Iterable
from contextlib import suppress

from forge_tui.base.git import Repo
from forge_tui.workspace.backup.scan import version_at
from forge_tui.workspace.backup.store import Delta, Store, Version
from forge_tui.workspace.checkout import apply_change
from forge_tui.workspace.snapshot import changed_files


def apply_with_copies(repo: Repo, run_id: str, base: str, tree: str) -> str:
    """Applies the step from `base` to `tree`, and returns the backup's record of the files' exact bytes.

    git writes each file afresh through its filters, and knows only whether it is executable. Other permissions are
    put back here.
    """
    paths = [file.path for file in changed_files(repo.git, base, tree)]
    before = versions_of(repo, paths)
    apply_change(repo, base, tree)
    delta: Delta = {}
    for path, new in versions_of(repo, before).items():
        old = before[path]
        if old and new and _kind(old) == _kind(new) and stat.S_ISREG(new.mode):
            (repo.root / path).chmod(stat.S_IMODE(old.mode))
            new = new._replace(mode=old.mode)
        delta[path] = old, new
    return Store(repo).save(run_id, delta)


def versions_of(repo: Repo, paths: Iterable[str]) -> dict[str, Version | None]:
    """Copies those files. One that is too large or cannot be read is left out."""
    store, versions = Store(repo), {}
    for path in paths:
        with suppress(OSError):
            versions[path] = version_at(store, repo.root, path)
    return versions


def _kind(version: Version) -> tuple[int, int]:
    """All that git knows of a mode."""
    return stat.S_IFMT(version.mode), version.mode & stat.S_IXUSR
