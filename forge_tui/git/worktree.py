"""A task's worktree and branch, from making them to taking them away. Every step can be repeated after a crash."""

import hashlib
import os
import shutil
from functools import cached_property
from pathlib import Path

from filelock import FileLock

from forge_tui.base.errors import ForgeError, Pause
from forge_tui.base.folders import state_folder
from forge_tui.base.git import Git, GitError, Repo
from forge_tui.git.checkout.pool import take_from_pool
from forge_tui.git.checkout.submodules import syncing_submodules
from forge_tui.git.shared_clone import CloneSource, write_gitdir_file
from forge_tui.git.snapshot import keep_snapshot, take_snapshot
from forge_tui.git.trees import internal_commit
from forge_tui.git.working_files import check_out_tree, checkout_error, finish_checkout, link_filter_folders
from forge_tui.journal.events import TaskLocation
from forge_tui.journal.state import RunState
from forge_tui.journal.store import RUN_REFS

BRANCH_PREFIX = "forge/"


def worktrees_folder(repo: Repo) -> Path:
    """Returns the folder of this repository's worktrees.

    It lies outside the checkout, where the user's own test runner and `git add .` cannot come across it.
    """
    digest = hashlib.sha256(os.fsencode(repo.common_dir)).hexdigest()[:12]
    return state_folder().resolve() / "worktrees" / digest


def work_folder(repo: Repo, run_id: str) -> Path:
    return worktrees_folder(repo) / run_id / "work"


def pool_folder(repo: Repo, run_id: str) -> Path:
    return worktrees_folder(repo) / f"{run_id}+spares"


def child_location(parent: TaskLocation, name: str, base: str) -> TaskLocation:
    """Returns the location of a slice or a step.

    Its home is named `<run>+<part>`, and it ships to where its parent does.
    """
    folder, part = Path(parent.folder), name.lower()
    home = folder.parent.with_name(f"{folder.parent.name}+{part}")
    return TaskLocation(str(home / folder.name), base, f"{parent.branch}-{part}", parent.target, parent.stack)


def steps_ref_of(place: TaskLocation) -> str:
    """Returns the ref on which the steps of a task's plan land."""
    return f"refs/heads/{place.branch}-steps"


def head_commit(repo: Repo) -> str:
    """Returns the commit at HEAD. Raises a ForgeError if the repository has none yet."""
    return _require_commit(repo.git.resolve("HEAD^{commit}"))


def _require_commit(head: str) -> str:
    if head:
        return head
    raise ForgeError(
        "This repository has no commits yet, so there is nothing to make a worktree from.",
        'Commit once, for example: git add -A && git commit --allow-empty -m "Start"',
    )


def working_files_commit(repo: Repo) -> str:
    """Returns HEAD, or a commit on top of it that holds the uncommitted edits."""
    head = head_commit(repo)
    edits = take_snapshot(repo.root, head)
    return internal_commit(repo.git, edits.tree, head, "Uncommitted edits") if edits.files else head


def choose_location(repo: Repo, run_id: str, name: str, *, from_edits: bool, start: str = "") -> TaskLocation:
    """Returns the folder, base, branch and target of a new task.

    From `start`, a detached HEAD or one of our own branches there is no target, and nothing to merge into.
    """
    checked_out, forge_branch = repo.git.resolve_all("HEAD^{commit}", "refs/heads/forge")
    head = start or _require_commit(checked_out)
    current = "" if start else repo.git.current_branch()
    base = working_files_commit(repo) if from_edits and not start else head
    # git cannot have both a branch `forge` and branches below `forge/`.
    prefix = "forge-" if forge_branch else BRANCH_PREFIX
    is_ours = current.startswith(BRANCH_PREFIX) and repo.git.answer("for-each-ref", "--points-at=HEAD", RUN_REFS)
    return TaskLocation(
        folder=str(work_folder(repo, run_id)),
        base=base,
        branch=f"{prefix}{name or 'task'}-{run_id[-4:]}",
        target="" if is_ours else current,
        from_edits=base != head,
    )


def reconnect_worktrees(repo: Repo, state: RunState) -> None:
    """Makes a run's worktrees usable again, in case the project's folder was renamed or moved."""
    for task in state.tasks.values():
        if task.kind in ("loose", "slice", "step"):
            Worktree(repo, task.place).reconnect()


class Worktree:
    """One task's git worktree and its branch. Every method blocks."""

    def __init__(self, repo: Repo, place: TaskLocation) -> None:
        self.folder = Path(place.folder)
        self.home = self.folder.parent
        self.git = Git(self.folder)
        self._repo = repo
        self._base = place.base
        self._branch = f"refs/heads/{place.branch}"
        # Where we last put the branch. It also keeps the run's commits from being collected.
        self._marker = f"{RUN_REFS}/{self.home.name}"
        self.steps_ref = steps_ref_of(place)
        self._ready = self.home / "ready"

    @property
    def exists(self) -> bool:
        """Whether the worktree is complete.

        A checkout that was cut short does not count: its missing files would read as deletions.
        """
        return self._ready.exists() and (self.folder / ".git").exists()

    def create(self, base: str, tree: str | None, spares: Path | None = None) -> None:
        """Makes the worktree and its branch at `base`. With `tree`, the files are as they were last seen."""
        if self._ready.exists() and self.folder.exists():
            raise Pause(
                "environment",
                f"The worktree {self.folder} has lost its .git file.",
                f"Run `git worktree repair {self.folder}`, then resume.",
            )
        self._ready.unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            with self._registry_lock():  # Forced, since git may still know an earlier one in this place.
                self._repo.git.raw("worktree", "add", "-qff", "--detach", "--no-checkout", str(self.folder), base)
            link_filter_folders(self._repo, self.git.own_folder)
            if spares and take_from_pool(spares, self.git, tree or base):
                finish_checkout(self.git, tree or base, base, self._lf_files)
            else:
                check_out_tree(self.git, tree or base, base, self._lf_files)
        except GitError as error:
            raise checkout_error(error) from error
        if tree:
            self.point_at(base)
        else:
            self._move_branch(base)  # The index is right already.
        self._ready.touch()

    def load(self, tree: str) -> None:
        """Makes the files those of `tree`."""
        with syncing_submodules(self.folder):
            check_out_tree(self.git, tree, self._base, self._lf_files)

    def reconnect(self) -> None:
        """Points the worktree at its repository again, after the project's folder was renamed or moved."""
        if not (self.folder / ".git").is_file():
            return
        known = self.git.own_folder
        registered = self._repo.common_dir / "worktrees" / known.name
        if known.resolve() == registered.resolve():
            return
        if self._is_registered_at(known):
            raise ForgeError(
                f"This repository is a copy, and the run's worktree belongs to the original at {known.parent.parent}.",
                "Resume the run there, or move the original away first.",
            )
        if self._is_registered_at(registered):
            link_filter_folders(self._repo, registered)
            write_gitdir_file(self.folder, registered)

    def _is_registered_at(self, git_dir: Path) -> bool:
        record = git_dir / "gitdir"
        if not record.is_file():
            return False
        checkout = (git_dir / os.fsdecode(record.read_bytes().rstrip(b"\n"))).parent
        return checkout.resolve() == self.folder.resolve()

    def point_at(self, commit: str, staged: str | None = None) -> list[str]:
        """Moves the branch and HEAD, and leaves the files alone. Returns refs that keep any commits made by hand."""
        kept = self._move_branch(commit)
        self.git.raw("reset", "-q", "--no-refresh", staged or commit, "--", ".")  # `read-tree` would open every folder.
        return kept

    def _move_branch(self, commit: str) -> list[str]:
        kept = self._keep_foreign_commits(commit)
        moves = f"update {self._branch} {commit}\nupdate {self._marker} {commit}\n"
        self.git.raw("update-ref", "--stdin", feed=os.fsencode(moves))
        if (self.git.own_folder / "HEAD").read_bytes() != os.fsencode(f"ref: {self._branch}\n"):
            self.git.raw("symbolic-ref", "HEAD", self._branch)
        return kept

    def _keep_foreign_commits(self, next_commit: str) -> list[str]:
        """Returns new refs to the commits that somebody else made at HEAD or on the branch."""
        marker, *tips = self.git.resolve_all(self._marker, "HEAD", self._branch)
        if not marker:  # Until the marker exists, HEAD is at the base and there is nothing to keep.
            return []
        refs = []
        for commit in set(tips) - {"", marker, next_commit}:
            refs.append(f"refs/forge-tui/kept/{self.home.name}-{commit[:7]}")
            self.git.raw("update-ref", refs[-1], commit)
        return refs

    def keep_extras(self, *, files_differ: bool) -> list[str]:
        """Saves whatever is here that did not ship, and returns the refs. It is called before removal."""
        kept = self._keep_foreign_commits("")
        return [*kept, keep_snapshot(self.folder, "Left in the worktree")] if files_differ else kept

    def release_branch(self) -> None:
        """Detaches HEAD, so that the branch is free to be checked out or deleted. The worktree stays."""
        self.git.raw("update-ref", "--no-deref", "HEAD", "HEAD")

    def remove(self) -> None:
        """Removes the worktree and its home. Links are removed, never followed."""
        self._ready.unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)
        # Not `prune`, which would also forget the user's own worktrees on a disk that is unplugged.
        with self._registry_lock():
            self._repo.git.run("worktree", "remove", "--force", "--force", str(self.folder))
        shutil.rmtree(self.home, ignore_errors=True)

    def delete_branch(self, commit: str) -> None:
        """Deletes the task's branch, if it is still at `commit`."""
        self._repo.git.run("update-ref", "-d", self._branch, commit)

    def delete_steps_branch(self) -> None:
        """Deletes the branch of the task's steps. Each step's commit stays, under its own marker."""
        self._repo.git.run("update-ref", "-d", self.steps_ref)

    @cached_property
    def _lf_files(self) -> set[str]:
        return CloneSource(self._repo).lf_files

    def _registry_lock(self) -> FileLock:
        """Returns the lock on git's list of worktrees.

        Git trips over a worktree that another process is half way through adding.
        """
        return FileLock(self._repo.private_folder / "worktrees.lock")
