"""The files of a finished worktree serve the run's next one, which then writes only those that differ."""

import shutil
from contextlib import suppress
from pathlib import Path

from forge_tui.base.git import Git, GitError


def leave_spare(spares: Path, worktree: Git) -> None:
    """Takes the folder away, with the index that vouches for its files. It only saves time, so it may fail."""
    if (worktree.folder / ".gitmodules").exists():  # Git would not clear what is in a submodule.
        return
    spare = spares / worktree.folder.parent.name
    with suppress(OSError):
        spare.mkdir(mode=0o700, parents=True)
        shutil.copy2(worktree.own_folder / "index", spare)
        worktree.folder.rename(spare / "files")


def take_spare(spares: Path, worktree: Git, tree: str) -> bool:
    """Fills a worktree that has no files yet with those of `tree`, and no other. False if it is still empty."""
    spare = worktree.folder.with_name("spare")
    files, index = spare / "files", spare / "index"
    if not any(_claim(found.parent, spare) for found in spares.glob("*/files")):
        return False
    git = Git(files, {"GIT_DIR": str(worktree.own_folder), "GIT_WORK_TREE": str(files), "GIT_INDEX_FILE": str(index)})
    try:
        git.raw("clean", "-ffdxq")
        git.raw("read-tree", "-u", "--reset", tree)
    except GitError:  # Such as a folder that was left read-only.
        return False
    shutil.copy2(index, worktree.own_folder)
    (worktree.folder / ".git").replace(files / ".git")
    files.replace(worktree.folder)
    return True


def _claim(spare: Path, place: Path) -> bool:
    """Of two tasks that start together, one gets it."""
    with suppress(OSError):
        spare.rename(place)
        return True
    return False
