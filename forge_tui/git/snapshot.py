"""A folder's files as a git tree, taken without touching its index."""

import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

from forge_tui.base.files import MAX_FILE_BYTES
from forge_tui.base.git import Git, Repo, find_repo, nul_separated
from forge_tui.git.kept_work import KEPT_REFS, dated_name, keep_files, kept_folder
from forge_tui.git.left_out.commit_filter import DEPENDENCIES, LARGE, REPOSITORY, SECRET, CommitFilter
from forge_tui.git.left_out.git_crypt import UNENCRYPTED, unencrypted_files
from forge_tui.git.left_out.ignored_work import ToolActivity, find_ignored_work
from forge_tui.git.trees import internal_commit, temporary_index
from forge_tui.journal.events import FileChange

_STATUS: dict[str, Literal["added", "deleted"]] = {"A": "added", "D": "deleted"}


class Snapshot(NamedTuple):
    """A folder's files as a tree, how they differ from a base, and why any path was left out."""

    tree: str
    files: list[FileChange]
    left_out: dict[str, str]


def take_snapshot(
    folder: Path,
    base: str,
    skip: Collection[str] = (),
    *,
    traces: ToolActivity | None = None,
    is_checkout: bool = False,
) -> Snapshot:
    """Returns what would be committed, set against `base`. `.gsd/` is as `base` has it, since only we write there.

    With `traces`, a task's own ignored files are among those left out. With `is_checkout`, so are changes to tracked
    files that are secret or large, since those are the user's and a ref will hold the tree.
    """
    commit_filter, ignored = CommitFilter(folder, skip), list[str]()

    def is_unwanted(file: FileChange) -> bool:
        is_filtered = file.status == "added" or (is_checkout and file.status == "changed")
        return _is_record(file.path) or (is_filtered and commit_filter.excludes(file.path))

    with _scratch_index(folder) as git:
        changed = _changed_paths(git, commit_filter, ignored=ignored if traces else None)
        _stage(git, [path for path in changed if not _is_record(path)])
        tree = git.write_tree()
        files = changed_files(git, base, tree)
        # What was staged or committed by hand did not pass the filter above.
        unwanted = [file.path for file in files if is_unwanted(file)]
        for path in unencrypted_files(git, base, tree, [file.path for file in files if file.path not in unwanted]):
            commit_filter.left_out[path] = UNENCRYPTED
            unwanted.append(path)
        if unwanted:
            tree = _reset(git, base, unwanted)
            files = changed_files(git, base, tree)
        if traces:
            paths = {file.path for file in files}
            commit_filter.left_out |= find_ignored_work(git, ignored, traces, commit_filter.is_replaceable, paths)
    return Snapshot(tree, files, commit_filter.left_out)


def keep_snapshot(folder: Path, label: str, ignored: Collection[str] = (), name: str = "") -> str:
    """Saves HEAD, all that is not ignored, and the paths in `ignored` under a new ref, and returns the ref.

    A push can send any ref, so secret and large files and nested repositories go to the ref's `kept_folder` instead.
    """
    commit_filter, plain = CommitFilter(folder, ()), Git(folder)
    named = [path for path in ignored if (folder / path).exists()]
    inside = plain.fields("--literal-pathspecs", "ls-files", "-zo", "--", *named) if named else []
    changed = plain.uncommitted()
    asked_for = {path.removesuffix("/") for path in inside}
    paths = asked_for | {path.removesuffix("/") for path in changed}
    barred = set(filter(commit_filter.excludes, paths))
    tracked = set(plain.fields("ls-files", "-z")) if barred else set()
    unfit = {path for path in barred if commit_filter.left_out.get(path) in (SECRET, LARGE, REPOSITORY)}
    withheld = {path for path in unfit if os.path.lexists(folder / path)}
    wanted = [path for path in paths - withheld if path in tracked or path not in barred]
    head = plain.resolve("HEAD")
    with temporary_index(folder, head or "--empty") as git:
        _stage(git, [path for path in sorted(wanted) if _can_be_staged(folder / path)])
        tree = git.write_tree()
        readable = unencrypted_files(git, head, tree, wanted) if head else []
        if readable:
            tree = _reset(git, head, readable)
            withheld.update(readable)
    copied = [path for path in withheld if path in asked_for or _is_small_file(folder / path)]
    note = "\n\nSecret and large files are in .git/forge-tui/kept/, under this ref's name." if copied else ""
    commit = internal_commit(plain, tree, head, label + note)
    ref = f"{KEPT_REFS}/{name or dated_name(commit)}"
    if copied:
        keep_files(folder, copied, kept_folder(find_repo(folder), ref), move=False)
    plain.raw("update-ref", ref, commit)
    return ref


def _can_be_staged(path: Path) -> bool:
    """Whether git can read the path. One file that it cannot must not keep the others from being saved."""
    return path.is_symlink() or not path.exists() or os.access(path, os.R_OK)


def _is_small_file(path: Path) -> bool:
    return path.is_file() and os.access(path, os.R_OK) and path.stat().st_size <= MAX_FILE_BYTES


def ignored_paths(folder: Path) -> list[str]:
    """Returns the files and whole folders that git ignores, without caches and installed dependencies."""
    commit_filter = CommitFilter(folder, ())
    listed = Git(folder).fields("status", "--porcelain", "-z", "--ignored=matching", "-unormal", "--no-renames")
    paths = [entry[3:].removesuffix("/") for entry in listed if entry.startswith("!!")]
    excluded = set(filter(commit_filter.excludes, paths))
    replaceable = {path for path in excluded if commit_filter.left_out.get(path, DEPENDENCIES) == DEPENDENCIES}
    return [path for path in paths if path not in replaceable]


def has_uncommitted_edits(repo: Repo) -> bool:
    """Whether the checkout has uncommitted edits that a task could start from."""
    return bool(uncommitted_edits(repo))


def uncommitted_edits(repo: Repo) -> set[str]:
    """Returns the paths of the checkout's uncommitted edits."""
    commit_filter = CommitFilter(repo.root, ())
    return {path for path in _changed_paths(repo.git, commit_filter, staged=True) if not _is_record(path)}


def changed_files(git: Git, old: str, new: str) -> list[FileChange]:
    """Returns the files that differ between two trees, with their added and removed lines."""
    fields = git.fields("diff-tree", "-r", "-z", "--no-renames", "--raw", "--numstat", old, new)
    number = len(fields) // 3  # Two fields of `--raw` for each file come first, and then one of `--numstat`.
    files = []
    for raw, counts in zip(fields[: 2 * number : 2], fields[2 * number :], strict=True):
        added, removed, path = counts.split("\t", 2)
        lines = [int(amount) if amount.isdigit() else 0 for amount in (added, removed)]  # A binary file has `-`.
        files.append(FileChange(path, _STATUS.get(raw[-1], "changed"), *lines))
    return files


@contextmanager
def _scratch_index(folder: Path) -> Iterator[Git]:
    """Gives a `Git` with a copy of the real index, whose timestamps spare git from reading every file."""
    real = Git(folder).own_folder / "index"
    with tempfile.TemporaryDirectory(prefix="forge-tui-index-") as scratch:
        index = Path(scratch, "index")
        if real.exists():
            shutil.copy2(real, index)
        yield Git(folder, {"GIT_INDEX_FILE": str(index), "GIT_LITERAL_PATHSPECS": "1"})


def _reset(git: Git, base: str, paths: list[str]) -> str:
    """Returns the index's tree, with these paths as `base` has them."""
    listed = ("--pathspec-from-file=-", "--pathspec-file-nul")
    git.raw("--literal-pathspecs", "reset", "-q", base, *listed, feed=nul_separated(paths))
    return git.write_tree()


def _stage(git: Git, paths: list[str]) -> None:
    if paths:
        git.raw("update-index", "--add", "--remove", "--replace", "-z", "--stdin", feed=nul_separated(paths))


def _changed_paths(
    git: Git, commit_filter: CommitFilter, *, staged: bool = False, ignored: list[str] | None = None
) -> Iterator[str]:
    """Yields the new and changed files that may be committed.

    With `ignored`, the same call of git adds the ignored files and folders to that list.
    """
    listing = "--ignored=no" if ignored is None else "--ignored=matching"
    for entry in git.fields("status", "--porcelain=v2", "-z", "--untracked-files=all", "--no-renames", listing):
        if entry[0] == "?":
            if not commit_filter.excludes(entry[2:]):
                yield entry[2:]
        elif entry[0] == "!":
            if ignored is not None and not _is_record(entry[2:]):
                ignored.append(entry[2:].removesuffix("/"))
        elif entry[0] in "1u":
            _, states, submodule, *_, path = entry.split(" ", 8 if entry[0] == "1" else 10)
            if submodule[0] == "S" and states[1] != "D":
                commit_filter.left_out[path] = REPOSITORY
            elif staged or states[1] != ".":
                yield path


def _is_record(path: str) -> bool:
    return path.partition("/")[0] == ".gsd"
