"""One task in its worktree, with everything that its stages work with."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import msgspec
from filelock import AsyncFileLock

from forge_tui.agent.loop import Agent
from forge_tui.agent.policy import Policy
from forge_tui.agent.roles import ExecutorResult
from forge_tui.agent.tools import Toolbox
from forge_tui.base.errors import Cause, Pause
from forge_tui.base.text import count
from forge_tui.base.threads import in_thread
from forge_tui.models import Model
from forge_tui.pipeline.changes import Changes
from forge_tui.pipeline.routes import Stage
from forge_tui.pipeline.setup import Setup
from forge_tui.runs import events as ev
from forge_tui.runs.live import LiveRun
from forge_tui.runs.state import Note, Task, Unit
from forge_tui.workspace.environment import Environment
from forge_tui.workspace.gate import Gate
from forge_tui.workspace.shell import Access, Shell
from forge_tui.workspace.worktree import Worktree


class Job:
    def __init__(self, run: LiveRun, setup: Setup, model: Model, task: Task) -> None:
        repo, prefs, contracts = setup.repo, setup.prefs, setup.contracts
        self.run, self.setup, self.task, self.repo = run, setup, task, repo
        self.worktree = Worktree(repo, task.place)
        self.shell = Shell(repo, setup.sandbox, self.worktree.home / "logs")
        self.environment = Environment(repo, self.worktree.home, prefs, self.shell)
        self.policy = Policy(run, repo, self.worktree.folder, contracts, prefs, setup.sandbox, task.checks)
        self.gate = Gate(run, task, repo, self.worktree.home, self.shell, self.environment, prefs, self.policy)
        toolbox = Toolbox(run, repo, task, setup.role, contracts, self.policy, self.shell, self.access)
        self.agent = Agent(run, task, setup.role, contracts, prefs, model, toolbox)
        self.changes = Changes(run, task, lambda: self.environment.provided(self.worktree.folder))
        # Held from a look at the target until it has moved, so that runs which finish together take turns.
        self.turn = AsyncFileLock(repo.private_folder / "ship.lock", thread_local=False)

    @property
    def unit(self) -> Unit:
        return self.run.state.units[self.task.id]

    @property
    def result(self) -> ExecutorResult:
        """What the executor last submitted."""
        return msgspec.convert(self.unit.result, ExecutorResult)

    @property
    def resume_command(self) -> str:
        return f"forge-tui resume {self.run.state.id}"

    async def access(self) -> Access:
        prepared = await self.environment.prepare(self.worktree.folder)
        for note in prepared.notes:
            self.notice_once(note)
        return prepared.access

    def notice_once(self, text: str) -> None:
        if not any(isinstance(entry, Note) and entry.text == text for entry in self.run.state.entries):
            self.run.emit(ev.Noticed(text, "warn"))

    def enter(self, stage: Stage) -> None:
        if self.task.stage != stage:
            self.run.emit(ev.StageEntered(self.task.id, stage))

    def stuck(self, cause: Cause, message: str) -> Pause:
        next_step = (
            f"`{self.resume_command}` tries again. To mend it yourself first, the files are in {self.worktree.folder}"
        )
        return Pause(cause, message, next_step)

    def send_back(self, message: str, purpose: str, limit: int, at_limit: Pause) -> None:
        """To the executor. The count is in the journal, and starts again only when a person resumes or steers."""
        if self.unit.counts[purpose] >= limit:
            raise at_limit
        self.run.emit(ev.MessageAdded(self.unit.id, message, purpose=purpose))

    def repair(self, message: str, trouble: str) -> None:
        """A change that passed until the target moved is the person's to look at before more is spent on it."""
        if self.unit.counts["rebase"]:
            limit, when = 0, "on top of your newer code"
        else:
            budget = self.setup.prefs.repair.budget
            limit = self.setup.route.repairs if budget is None else budget
            when = f"after {count(limit, 'repair')}"
        self.send_back(message, "repair", limit, self.stuck("verification_failed", f"{trouble} {when}."))

    async def open_worktree(self) -> None:
        task = self.task
        if not self.worktree.exists:
            last_seen = task.changes or (task.rebases[-1] if task.rebases else None)
            await in_thread(self.worktree.create, task.place.base, last_seen.tree if last_seen else None)
            if last_seen:
                self.run.emit(ev.Noticed("The worktree was gone, so it was rebuilt from its last snapshot.", "warn"))
        elif task.rebases and not task.changes:
            await self.settle_rebase()

    async def settle_rebase(self) -> None:
        """Until the files have caught up with the new base, they would read as undoing it."""
        await in_thread(self.worktree.load, self.task.rebases[-1].tree)
        await self.changes.refresh()

    async def point_at(self, commit: str, staged: str | None = None) -> None:
        for ref in await in_thread(self.worktree.point_at, commit, staged):
            self.notice_once(f"Commits made in the worktree are kept as {ref}. Their changes are part of the task.")

    @asynccontextmanager
    async def working(self) -> AsyncIterator[None]:
        """The baseline is taken while the model works. If that fails, the gate fails alike and says why."""
        baseline = asyncio.create_task(self.gate.baseline())
        try:
            yield
        finally:
            baseline.cancel()
            await asyncio.gather(baseline, return_exceptions=True)
            await self.turn.release(force=True)
            await self.shell.close()
