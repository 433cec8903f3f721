"""Copies of the user's files in a folder of ours. Never links, through which a write would reach the original."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from forge_tui.base.child_env import child_environment
from forge_tui.base.git import Git, find_repo
from forge_tui.git.checkout.submodules import submodule_commits
from forge_tui.git.shared_clone import CloneSource, has_clone_source, make_shared_clone

# Where the file system can share blocks, a copy takes no space and almost no time.
_COPY = ["/bin/cp", "-Rpc"] if sys.platform == "darwin" else ["cp", "-a", "--reflink=auto"]


def remove_path(path: Path) -> None:
    """Removes a file, link or folder, and never what a link points to."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def clear_destination(folder: Path, name: str) -> Path:
    """Empties the place for `name` in `folder`, and returns it.

    Raises OSError if the task has made one of its parents a link that leads elsewhere.
    """
    path = folder / name
    if not path.parent.resolve().is_relative_to(folder.resolve()):
        raise OSError(f"{path.parent} is a link that leads out of the worktree")
    remove_path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def copy_in(source: Path, folder: Path, name: str) -> None:
    """Copies the file or folder `name` from `source` into `folder`, in place of what is there."""
    original, copy = (source / name).resolve(), clear_destination(folder, name)
    if original.is_file():
        shutil.copy2(original, copy)
    elif original.is_dir():
        done = subprocess.run([*_COPY, original, copy], input=b"", capture_output=True, env=child_environment())
        if done.returncode:
            raise OSError(os.fsdecode(done.stderr).partition("\n")[0])


def fill_submodules(checkout: Path, folder: Path, store: Path) -> tuple[list[Path], list[str]]:
    """Fills the folder's submodules from the checkout's own, with no network.

    Returns their `.git` files, and a note for each that is not to be had. Their git folders are kept in `store`, where
    a confined command cannot add settings that our git would obey.
    """
    pointers: list[Path] = []
    notes: list[str] = []
    for name, commit in submodule_commits(folder).items():
        theirs, ours, git_dir = checkout / name, folder / name, store / os.fsencode(name).hex()
        if not (theirs / ".git").exists() or not Git(theirs).resolve(f"{commit}^{{commit}}"):
            notes.append(f"The submodule {name} is empty in the worktree. Run `git submodule update --init` first.")
            continue
        if not (git_dir / "index").exists() or not (ours / ".git").exists():
            remove_path(git_dir)
            make_shared_clone(find_repo(theirs), clear_destination(folder, name), commit, git_dir=git_dir)
        elif not has_clone_source(git_dir):  # The project was moved. Edits in the submodule stay.
            CloneSource(find_repo(theirs)).share_checkout(git_dir)
        git = Git(ours, {"GIT_DIR": str(git_dir), "GIT_WORK_TREE": str(ours)})
        if git.resolve("HEAD") != commit:
            git.raw("checkout", "-q", "--detach", commit)
        inner_pointers, inner_notes = fill_submodules(theirs, ours, git_dir / "nested")
        pointers += [ours / ".git", *inner_pointers]
        notes += inner_notes
    return pointers, notes
