"""Rolls back a change to the checkout that was interrupted.

Git writes working files one by one, so a full disk or a power cut can leave a change half made.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import DecodeError, Struct, json

from forge_tui.base.files import write_atomically
from forge_tui.base.git import Git, Repo, nul_separated
from forge_tui.git.snapshot import changed_files, keep_snapshot

_NOTE = "changing.json"


class CheckoutUpdate(Struct):
    """A change that takes the files of a checkout at `head` from `base` to `tree`."""

    folder: str
    head: str
    base: str
    tree: str
    staged: bool  # The index goes along.


@contextmanager
def recoverable_update(repo: Repo, attempt: CheckoutUpdate) -> Iterator[None]:
    """Notes a change while the body makes it.

    An exception or a crash leaves the note behind, for `roll_back_interrupted_update`.
    """
    with _recovered_checkout(repo) as note:
        write_atomically(note, json.encode(attempt))
        yield
        note.unlink()


def roll_back_interrupted_update(repo: Repo) -> None:
    """Undoes what an unfinished change wrote. Called before a look at the checkout, where it would pass for edits."""
    with _recovered_checkout(repo):
        pass


@contextmanager
def _recovered_checkout(repo: Repo) -> Iterator[Path]:
    """Locks the checkout, rolls back any noted change, and gives the note's path.

    Under the lock, a note is never that of a change that is still going.
    """
    note = repo.private_folder / _NOTE
    with note.with_suffix(".lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if note.exists():
            with suppress(DecodeError):  # The same power cut may have taken the note's text.
                _roll_back(json.decode(note.read_bytes(), type=CheckoutUpdate))
            note.unlink()
        yield note


def _roll_back(attempt: CheckoutUpdate) -> None:
    """Puts back the files that the change wrote. Anything else in those files is the user's, and stays."""
    git, base, tree = Git(Path(attempt.folder)), attempt.base, attempt.tree
    if not git.folder.exists() or git.resolve("HEAD") != attempt.head or not git.resolve(f"{tree}^{{tree}}"):
        return
    files = changed_files(git, base, tree)
    keep_snapshot(git.folder, "Before mending", [file.path for file in files])  # An edit of theirs can look like ours.
    if attempt.staged:
        unstaged = set(git.fields("diff-index", "--cached", "--name-only", "-z", tree))
        _restore(git, base, "--staged", [file.path for file in files if file.path not in unstaged])
    for file in files:
        if file.status == "added" and _is_ours(git, tree, file.path):
            with suppress(OSError):
                (git.folder / file.path).unlink()
                os.removedirs((git.folder / file.path).parent)  # Only empty ones, where a file may have been.
    older = [file.path for file in files if file.status != "added" and _is_ours(git, tree, file.path)]
    _restore(git, base, "--worktree", older)


def _restore(git: Git, source: str, where: str, paths: list[str]) -> None:
    if paths:
        listed = ("--pathspec-from-file=-", "--pathspec-file-nul")
        git.raw("--literal-pathspecs", "restore", where, "--source", source, *listed, feed=nul_separated(paths))


def _is_ours(git: Git, tree: str, path: str) -> bool:
    """Whether the file is as an interrupted change would leave it.

    Git removes a file and then writes the new one, so it is missing or is the start of that.
    """
    file = git.folder / path
    if file.is_symlink():
        return git.file_at(tree, path) == os.fsencode(file.readlink())
    if not file.is_file():
        return not file.exists()
    new = git.run("cat-file", "--filters", f"{tree}:{path}")
    return new.returncode == 0 and new.stdout.startswith(file.read_bytes())
