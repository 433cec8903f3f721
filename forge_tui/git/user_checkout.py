"""The only changes that we make to the user's checkout. None of them stashes, resets or cleans."""

import os
from collections.abc import Collection
from pathlib import Path

from forge_tui.base.errors import Pause
from forge_tui.base.git import Git, GitError, Repo, nul_separated
from forge_tui.git.crash_recovery import CheckoutUpdate, recoverable_update, roll_back_interrupted_update
from forge_tui.git.snapshot import changed_files

_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}
# These operations detach HEAD, and name in these files the branches that they will move or return to.
_BRANCH_CLAIMS = {
    "rebase-merge/head-name": "rebase",
    "rebase-merge/update-refs": "rebase",
    "rebase-apply/head-name": "rebase",
    "BISECT_START": "bisect",
}
_OR_BRANCH = "or resume with --ship branch."


def target_tip(repo: Repo, target: str) -> str:
    """Returns the commit at the target branch. Pauses if the branch is gone."""
    if tip := repo.git.resolve(f"refs/heads/{target}"):
        return tip
    raise Pause("environment", f"The target branch {target} no longer exists.", f"Restore it and resume, {_OR_BRANCH}")


def branch_contains(repo: Repo, target: str, commit: str) -> bool:
    return repo.git.succeeds("merge-base", "--is-ancestor", commit, f"refs/heads/{target}")


def unfinished_operation(folder: Path) -> str:
    """Returns the git operation that is under way in the folder, such as `rebase`, or nothing."""
    git = Git(folder)
    has_reftable = (git.own_folder / "reftable").is_dir()  # Then some of these are refs, and not files.
    for name, operation in _OPERATIONS.items():
        if (git.own_folder / name).exists() or (has_reftable and name.endswith("_HEAD") and git.resolve(name)):
            return operation
    return ""


def refuse_during_operation(folder: Path) -> None:
    if operation := unfinished_operation(folder):
        raise Pause("environment", f"A {operation} is under way in {folder}.", "Finish or abort it, then resume.")


def refuse_if_branch_busy(repo: Repo, branch: str) -> None:
    """Pauses while any worktree rebases or bisects `branch`. Git does not list it as checked out then."""
    names = {os.fsencode(branch), os.fsencode(f"refs/heads/{branch}")}
    for git_dir in (repo.common_dir, *repo.common_dir.glob("worktrees/*")):
        for file, operation in _BRANCH_CLAIMS.items():
            if names.isdisjoint(_lines_of(git_dir / file)):
                continue
            pointer = _lines_of(git_dir / "gitdir")
            folder = (git_dir / os.fsdecode(pointer[0])).resolve().parent if pointer else repo.git.checkouts()[0]
            way_out = "Finish or abort it" if folder.exists() else "That folder is gone, so run `git worktree prune`"
            message = f"A {operation} of {branch} is under way in {folder}."
            raise Pause("environment", message, f"{way_out}, then resume.")


def _lines_of(file: Path) -> list[bytes]:
    try:
        return file.read_bytes().splitlines()
    except (FileNotFoundError, NotADirectoryError):
        return []


def fast_forward(repo: Repo, target: str, base: str, commit: str, with_hooks: bool = False) -> bool:
    """Moves the target from `base` to `commit`, with the files of its checkout.

    Returns False if it has gone from `base` to anywhere else. Hooks run unconfined, so ask before `with_hooks`.
    """
    tip, holder = repo.git.branch(target)
    if tip != base:
        return branch_contains(repo, target, commit)
    refuse_if_branch_busy(repo, target)
    if holder:
        refuse_during_operation(holder)
        options = ("--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", "--quiet")
        with recoverable_update(repo, CheckoutUpdate(str(holder), base, base, commit, staged=True)):
            done = Git(holder, hooks=with_hooks).run("merge", *options, commit)
    else:
        done = repo.git.run("update-ref", "-m", "forge-tui: merge", f"refs/heads/{target}", commit, base)
    # A merge moves whichever branch is checked out by then, so its success alone proves nothing.
    if (done.returncode == 0 and not holder) or branch_contains(repo, target, commit):
        return True
    if target_tip(repo, target) != base:
        return False
    complaint = done.stderr.decode(errors="replace").strip()
    if in_the_way := [line.strip() for line in complaint.splitlines() if line.startswith("\t")]:
        raise Pause(
            "merge_conflict",
            f"Merging would overwrite your uncommitted files: {', '.join(in_the_way)}.",
            "Commit or move them and resume, or resume with --ship apply to merge into them.",
        )
    raise Pause("environment", f"git could not move {target}: {complaint}", f"Fix that and resume, {_OR_BRANCH}")


def holds_change(repo: Repo, working: str, base: str, tree: str) -> bool:
    """Whether every file that differs between `base` and `tree` is already as in `tree`."""
    still_different = {file.path for file in changed_files(repo.git, working, tree)}
    return still_different.isdisjoint(file.path for file in changed_files(repo.git, base, tree))


def apply_change(repo: Repo, base: str, tree: str) -> None:
    """Applies the step from `base` to `tree` to the working files, all or nothing. The index is not touched."""
    patch = repo.git.raw("diff-tree", "-p", "--binary", "--full-index", "--no-renames", base, tree)
    try:
        with recoverable_update(
            repo, CheckoutUpdate(str(repo.root), repo.git.resolve("HEAD"), base, tree, staged=False)
        ):
            repo.git.raw("apply", "--whitespace=nowarn", feed=patch)
    except GitError as error:
        roll_back_interrupted_update(repo)  # Git removes files before it finds that it cannot write one.
        message = f"The change does not apply to your working files: {error}."
        raise Pause("merge_conflict", message, f"Move those files out of the way and resume, {_OR_BRANCH}") from error


def uncommittable_records(repo: Repo, paths: Collection[str]) -> list[str]:
    """Returns the records that a commit cannot carry: git ignores them, or the user has uncommitted edits of them."""
    if (repo.root / ".gsd").is_symlink():
        return sorted(paths)
    ignored = os.fsdecode(repo.git.run("check-ignore", "-z", "--stdin", feed=nul_separated(list(paths))).stdout)
    return sorted({*ignored.split("\0")[:-1], *repo.git.uncommitted(*paths)})
