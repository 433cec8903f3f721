"""Making and merging trees in git's object store, with no working files involved."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from forge_tui.base.git import Git, GitError, Repo, nul_separated
from forge_tui.git.conflicts import Conflict, MergeSide, read_conflicts
from forge_tui.git.shared_clone import make_shared_clone

_OURS = ("-c", "user.name=forge-tui", "-c", "user.email=forge-tui@localhost")


class MergedTree(NamedTuple):
    tree: str  # With conflict markers, if there are conflicts.
    conflicts: list[str]  # Paths.


class ReplayedTree(NamedTuple):
    tree: str  # With markers where a conflict is in text, and with git's guess at any other.
    details: list[Conflict]

    @property
    def conflicts(self) -> list[str]:
        """The paths of the conflicts."""
        return [conflict.path for conflict in self.details]


def empty_tree(git: Git) -> str:
    return git.text("mktree")


def internal_commit(git: Git, tree: str, parent: str, message: str) -> str:
    """Makes a commit for our own book-keeping, and returns its id.

    It is never shipped, so it needs neither the user's name nor a signature.
    """
    return git.text(*_OURS, "commit-tree", "--no-gpg-sign", "-m", message, *(["-p", parent] if parent else []), tree)


def replay_change(git: Git, base: str, change: str, onto: str) -> ReplayedTree:
    """Returns `onto` with only the step from `base` to `change` merged into it.

    Both sides are given `base` as their parent. By the real history, a merge would bring back whatever the user has
    amended away since.
    """
    sides = [internal_commit(git, f"{side}^{{tree}}", base, "Replay") for side in (onto, change)]
    done = git.run("merge-tree", "--write-tree", "-z", *sides)
    tree, _, report = os.fsdecode(done.stdout).partition("\0")
    if done.returncode > 1 or not tree:
        raise GitError(f"git merge-tree failed: {done.stderr.decode(errors='replace').strip()}")
    return ReplayedTree(tree, read_conflicts(git, tree, report, sides) if done.returncode else [])


def resolve_for_side(folder: Path, tree: str, conflicts: Sequence[Conflict], side: MergeSide) -> str:
    """Returns a tree from `replay_change`, with these conflicts settled for one side."""
    removed = [f"0 {'0' * len(tree)}\t{place}" for conflict in conflicts for place in conflict.places]
    kept = [f"{conflict.versions[side]}\t{conflict.path}" for conflict in conflicts if side in conflict.versions]
    with temporary_index(folder, tree) as git:
        git.raw("update-index", "-z", "--index-info", feed=nul_separated([*removed, *kept]))
        return git.write_tree()


def texts_in(repo: Repo, tree: str, paths: Iterable[str]) -> dict[str, str]:
    """Returns the texts of many files in a tree, with one process. A missing file's is empty."""
    named = {f"{tree}:{path}": path for path in paths}
    return {named[name]: content.decode(errors="replace") for name, content in repo.git.contents(named).items()}


def text_in(repo: Repo, tree: str, path: str) -> str:
    """Returns the text of a file in a tree, or nothing if the tree has no such file."""
    return repo.git.file_at(tree, path).decode(errors="replace")


@contextmanager
def temporary_index(folder: Path, tree: str) -> Iterator[Git]:
    """Gives a `Git` with a temporary index that holds `tree`."""
    with tempfile.TemporaryDirectory(prefix="forge-tui-index-") as scratch:
        git = Git(folder, {"GIT_INDEX_FILE": f"{scratch}/index"})
        git.raw("read-tree", tree)
        yield git


def tree_with_files(folder: Path, tree: str, files: Mapping[str, str]) -> str:
    """Returns `tree`, with these texts at these paths."""
    if not files:
        return tree
    with temporary_index(folder, tree) as git:
        blobs = {
            path: git.text("hash-object", "-w", "--stdin", f"--path={path}", feed=text.encode())
            for path, text in files.items()
        }
        entries = [f"100644 {blob}\t{path}" for path, blob in blobs.items()]
        git.raw("update-index", "-z", "--index-info", feed=nul_separated(entries))
        return git.write_tree()


@contextmanager
def checked_out(repo: Repo, commit: str) -> Iterator[Path]:
    """Gives a folder with the commit's files: the checkout if it is at that commit, or else a temporary clone."""
    if repo.git.resolve("HEAD") == commit:
        yield repo.root
        return
    with tempfile.TemporaryDirectory(prefix="forge-tui-") as scratch:
        make_shared_clone(repo, Path(scratch), commit)
        yield Path(scratch)
