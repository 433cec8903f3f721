"""A task's worktree, with what runs in it and what judges it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cached_property
from pathlib import Path, PurePosixPath

from filelock import AsyncFileLock
from msgspec import structs

from forge_tui.base.digests import digest
from forge_tui.base.git import Repo
from forge_tui.base.text import one_line
from forge_tui.base.threads import cancel_and_wait, gather_all, in_thread
from forge_tui.ecosystems.runners.detect import choose_checks
from forge_tui.gate.runner import SharedRuns
from forge_tui.git.hooks.installed import InstalledGitHooks
from forge_tui.git.worktree import Worktree
from forge_tui.journal import events as ev
from forge_tui.journal.evidence import Check
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.state import TaskState
from forge_tui.pipeline.execution.change_tracker import ChangeTracker
from forge_tui.pipeline.setup import RunSetup
from forge_tui.pipeline.task_gate import TaskGate
from forge_tui.pipeline.task_sandbox import TaskSandbox


class TaskWorkspace:
    """Holds the files of a loose task, a slice or a step, with their sandbox and gate. Making one reads files."""

    def __init__(
        self, run: LiveRun, setup: RunSetup, task: TaskState, pool: Path, check_runs: SharedRuns | None = None
    ) -> None:
        self.run = run
        self.setup = setup
        self.repo = setup.repo
        self.task = task
        self.pool = pool  # Where finished worktrees wait to be used again.
        self.folder = Path(task.place.folder)
        self.worktree = Worktree(self.repo, task.place)
        home = self.worktree.home
        sandbox = self.sandbox = TaskSandbox(run, setup, task, home)
        self.gate = TaskGate(
            run,
            task,
            self.repo,
            home,
            sandbox.shell.sandbox,
            sandbox.environment,
            setup.prefs,
            sandbox.policy,
            check_runs,
        )
        self.changes = ChangeTracker(run, task, lambda: sandbox.environment.provided(self.folder))
        self._branch_lock: AsyncFileLock | None = None

    @cached_property
    def hooks(self) -> InstalledGitHooks:
        """The git hooks of the user's checkout. The first use runs git."""
        return InstalledGitHooks(self.repo)

    def planned_checks(self, commands: list[str]) -> list[Check]:
        """Returns a plan's commands as checks.

        It reads files. They must pass, but no person named them, so each is judged like any command of a model's.
        """
        checks = choose_checks(self.folder, self.repo.root, commands, self.setup.prefs) if commands else []
        # Several often share a runner, and are told apart by what they are given.
        names = map(_planned_name, checks)
        named = zip(checks, names, strict=True)
        return [structs.replace(check, name=name, origin="plan") for check, name in named if check.required]

    async def open(self) -> None:
        """Makes the worktree if it is missing, from the task's last snapshot."""
        task = self.task
        if not self.worktree.exists:
            last_seen = task.changes or (task.rebases[-1] if task.rebases else None)
            tree = last_seen.tree if last_seen else task.seed
            creating = in_thread(self.worktree.create, task.place.base, tree, self.pool)
            surveying = in_thread(
                self.sandbox.environment.provided, self.folder
            )  # It looks only at the user's checkout.
            await gather_all([creating, surveying])
            if last_seen:
                self.run.emit(ev.Noticed("Built the worktree from the task's last snapshot."))
        elif task.rebases and not task.changes:
            await self._settle_rebase()
        if self.setup.prefs.worktree.setup:
            await self.sandbox.access()

    async def rebase(self, event: ev.TaskRebased) -> None:
        """Records a replay, and loads its tree into the worktree."""
        await self.point_at(self.task.place.base, (await self.changes.refresh()).tree)
        self.run.emit(event)
        await self._settle_rebase()

    async def _settle_rebase(self) -> None:
        """Loads the latest replay's tree.

        Until the files have caught up with the new base, they would read as undoing it.
        """
        await in_thread(self.worktree.load, self.task.rebases[-1].tree)
        # Against the old HEAD, a submodule that the newer code moved would read as the task's edit.
        await self.point_at(self.task.place.base, self.task.rebases[-1].tree)
        await self.changes.refresh()

    async def point_at(self, commit: str, staged: str | None = None) -> None:
        """Moves the worktree's branch to `commit`, and leaves its files as they are."""
        for ref in await in_thread(self.worktree.point_at, commit, staged):
            self.run.notice_once(f"Commits made in the worktree are kept as {ref}. Their changes are part of the task.")

    async def lock_branch(self, branch: str) -> None:
        """Takes the lock on `branch`, so that tasks which finish together move it one at a time."""
        lock = branch_lock(self.repo, branch)
        if not (self._branch_lock and self._branch_lock.lock_file == lock.lock_file):
            await self.unlock_branch()
            await lock.acquire()
            self._branch_lock = lock

    async def unlock_branch(self) -> None:
        lock, self._branch_lock = self._branch_lock, None
        if lock:
            await lock.release()

    @asynccontextmanager
    async def in_use(self, *, with_baseline: bool) -> AsyncIterator[None]:
        """Takes the gate's baseline while the model works, and frees the lock and the shell at the end.

        If the baseline fails, the gate fails alike and says why.
        """
        baseline = [asyncio.create_task(self.gate.baseline())] if with_baseline else []
        try:
            yield
        finally:
            await cancel_and_wait(*baseline)
            await self.gate.marks.stop()
            await self.unlock_branch()
            await self.sandbox.close()


def _planned_name(check: Check) -> str:
    runner, last = check.name.partition(" #")[0], PurePosixPath(check.command.split()[-1]).name or "."
    return one_line(f"{runner} (plan)" if last == runner else f"{runner} {last}", 40)


def branch_lock(repo: Repo, branch: str) -> AsyncFileLock:
    """Returns the lock that is held from a look at `branch` until it has moved."""
    return AsyncFileLock(repo.private_folder / "turns" / digest(branch), thread_local=False, poll_interval=0.02)
