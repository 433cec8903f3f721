"""The change to judge: where it starts, and the files that it ends with. Calls block."""

from collections.abc import Iterator

from msgspec import Struct

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Git, Repo
from forge_tui.base.text import one_line
from forge_tui.git.left_out.commit_filter import DEPENDENCIES, REPOSITORY
from forge_tui.git.snapshot import changed_files, take_snapshot
from forge_tui.git.user_checkout import unfinished_operation
from forge_tui.journal.events import FileChange

_DEFAULT_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")
_DEEPEN = "This clone is shallow: run `git fetch --unshallow`, or in CI check out with `fetch-depth: 0`."


class Subject(Struct, frozen=True):
    base: str  # A commit, or the tree of a snapshot.
    base_name: str  # The base in words, such as `origin/main`.
    tree: str
    files: list[FileChange]
    notes: list[str] = []
    doubts: list[str] = []


def working_change(repo: Repo, ref: str | None) -> Subject:
    """Returns the working files against `ref`, or with none, against where the branch began."""
    git = repo.git
    head = git.resolve("HEAD")
    if not head:
        raise ForgeError("This repository has no commits, so there is nothing to compare with.", "Commit once first.")
    if ref is not None:
        return _against_named(repo, ref)
    for name, base in _fork_points(git, head):
        subject = since(repo, base, name)
        if subject.files:  # A branch that is all pushed is still a change to the default branch.
            return subject
    return since(repo, head, "HEAD")


def since(repo: Repo, base: str, base_name: str) -> Subject:
    """Returns the working files against a commit or a tree. Neither they nor the index are touched."""
    operation = unfinished_operation(repo.root)
    if operation and operation != "bisect":
        raise ForgeError(
            f"A {operation} is under way, so the files are not one change yet.",
            f"Finish it, or run `git {operation} --abort`.",
        )
    if unmerged := repo.git.fields("diff-files", "-z", "--name-only", "--diff-filter=U"):
        raise ForgeError(f"{one_line(unmerged[0])} still has a conflict.", "Resolve it, and `git add` the file.")
    snapshot = take_snapshot(repo.root, base)
    unseen = {f"The checks did not see {path}, which {why}.": why for path, why in snapshot.left_out.items()}
    notes = [text for text, why in unseen.items() if why not in (DEPENDENCIES, REPOSITORY)]
    doubts = [text for text, why in unseen.items() if why == REPOSITORY]
    return Subject(base, base_name, snapshot.tree, snapshot.files, notes, doubts)


def committed_change(repo: Repo, base: str, base_name: str, commit: str) -> Subject:
    """Returns a commit against `base`, whatever is checked out."""
    return Subject(base, base_name, repo.git.resolve(f"{commit}^{{tree}}"), changed_files(repo.git, base, commit))


def fork_point(git: Git, ref: str) -> str:
    """Returns the commit at which HEAD left `ref`."""
    base = git.answer("merge-base", "HEAD", _resolve(git, ref))
    if not base:
        next_step = _DEEPEN if _is_shallow(git) else "Name another with --base."
        raise ForgeError(f"HEAD has no history in common with `{one_line(ref)}` here.", next_step)
    return base


def _against_named(repo: Repo, ref: str) -> Subject:
    git = repo.git
    if ref.endswith("..."):
        return since(repo, fork_point(git, ref.removesuffix("...")), ref)
    base = _resolve(git, ref)
    subject = since(repo, base, ref)
    is_ahead = git.run("merge-base", "--is-ancestor", base, "HEAD").returncode == 1
    if is_ahead:
        advice = f"To judge only this branch's work, give `--base {ref}...`."
        subject.notes.append(f"{ref} has commits that HEAD lacks, and they count as removed. {advice}")
    return subject


def _resolve(git: Git, ref: str) -> str:
    found = git.resolve(f"{ref}^{{commit}}") or git.resolve(f"{ref}^{{tree}}")
    if not found:
        next_step = _DEEPEN if _is_shallow(git) else "Give a branch, a tag or a commit from `git log`."
        raise ForgeError(f"The base `{one_line(ref)}` is not in this repository.", next_step)
    return found


def _fork_points(git: Git, head: str) -> Iterator[tuple[str, str]]:
    """Yields where HEAD left its upstream and then the default branch, with their names, unless that is HEAD."""
    upstream = git.answer("rev-parse", "--abbrev-ref", "@{upstream}")
    tips = zip(_DEFAULT_BRANCHES, git.resolve_all(*_DEFAULT_BRANCHES), strict=True)
    default = next((name for name, tip in tips if tip), "")
    for name in dict.fromkeys(filter(None, [upstream, default])):
        is_unrelated = not git.succeeds("merge-base", "HEAD", name) and not _is_shallow(git)
        base = head if is_unrelated else fork_point(git, name)
        if base != head:
            yield name, base


def _is_shallow(git: Git) -> bool:
    return git.answer("rev-parse", "--is-shallow-repository") == "true"
