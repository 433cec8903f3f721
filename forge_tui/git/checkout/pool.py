"""The files of a finished worktree serve the run's next one, which then writes only those that differ."""

import os
import shutil
from contextlib import suppress
from pathlib import Path, PurePath

from forge_tui.base.git import Git, GitError


def return_to_pool(spares: Path, worktree: Git) -> None:
    """Moves a worktree's files and index into the pool. It only saves time, so it may fail."""
    if (worktree.folder / ".gitmodules").exists():  # Git would not clear what is in a submodule.
        return
    spare = spares / worktree.folder.parent.name
    with suppress(OSError):
        spare.mkdir(mode=0o700, parents=True)
        shutil.copy2(worktree.own_folder / "index", spare)
        worktree.folder.rename(spare / "files")


def take_from_pool(spares: Path, worktree: Git, tree: str) -> bool:
    """Fills a worktree that has no files yet with those of `tree`, and no other. False if it is still empty."""
    spare = worktree.folder.with_name("spare")
    files, index = spare / "fresh", spare / "index"
    if not any(_claim(found.parent, spare) for found in spares.glob("*/files")):
        return False
    git = Git(files, {"GIT_DIR": str(worktree.own_folder), "GIT_WORK_TREE": str(files), "GIT_INDEX_FILE": str(index)})
    try:
        files.mkdir()
        _move_files(spare / "files", files, set(git.fields("ls-files", "-z")))
        git.run("update-index", "-q", "--refresh")
        git.raw("read-tree", "-u", "--reset", tree)
    except (GitError, OSError):  # Such as a folder that was left read-only.
        return False
    shutil.copy2(index, worktree.own_folder)
    (worktree.folder / ".git").replace(files / ".git")
    files.replace(worktree.folder)
    return True


def _move_files(old: Path, new: Path, tracked: set[str]) -> None:
    """Moves the tracked files into new folders, since a server started in an old one would go on writing there.

    Paths stay strings, because making a `Path` costs several times as much as moving the file.
    """
    holders = {path.rpartition("/")[0] for path in tracked}
    wanted = holders | {str(above) for folder in holders for above in PurePath(folder).parents}
    for folder, inner, names in os.walk(old):
        prefix = f"{folder}/"[len(str(old)) + 1 :]
        inner[:] = [name for name in inner if prefix + name in wanted]
        (new / prefix).mkdir(exist_ok=True)
        for name in names:
            if prefix + name in tracked:
                os.rename(f"{folder}/{name}", f"{new}/{prefix}{name}")  # noqa: PTH104


def _claim(spare: Path, place: Path) -> bool:
    """Takes a spare for this task, and returns whether that worked. Of two tasks that start together, one gets it."""
    with suppress(OSError):
        spare.rename(place)
        return True
    return False
