"""A task that has a worktree: a loose task, a slice, or one step of either's plan."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import cached_property

import msgspec
from filelock import AsyncFileLock
from msgspec import structs

from forge_tui.agent.loop import Agent
from forge_tui.agent.results.executor import Result as ExecutorResult
from forge_tui.base.digests import digest
from forge_tui.base.errors import Cause, Pause
from forge_tui.base.git import Repo
from forge_tui.base.text import count, one_line
from forge_tui.base.threads import cancel_and_wait, gather_all, in_thread
from forge_tui.ecosystems.runners.detect import choose_checks
from forge_tui.gate import Gate
from forge_tui.git.hooks.installed import InstalledGitHooks
from forge_tui.git.worktree import Worktree
from forge_tui.gsd.plans.model import PlannedTask
from forge_tui.journal import events as ev
from forge_tui.journal.evidence import Check
from forge_tui.journal.state import RunState, TaskState, UnitState
from forge_tui.pipeline.context import RunContext
from forge_tui.pipeline.execution.change_tracker import ChangeTracker
from forge_tui.pipeline.prompts.briefs import executor_brief
from forge_tui.pipeline.roles import RoleRunner
from forge_tui.pipeline.routes import Route


class TaskRunner(RoleRunner):
    def __init__(
        self,
        run_context: RunContext,
        task: TaskState,
        route: Route,
        request: str,
        stages: list[str],
        planned: PlannedTask | None = None,
    ) -> None:
        self.worktree = Worktree(run_context.setup.repo, task.place)
        super().__init__(run_context, task, route, request, self.worktree.home)
        self.stages, self.planned = stages, planned
        home, prefs = self.worktree.home, self.setup.prefs
        self.gate = Gate(self.run, task, self.repo, home, self.shell, self.environment, prefs, self.policy)
        self.changes = ChangeTracker(self.run, task, lambda: self.environment.provided(self.folder))
        self._turn: AsyncFileLock | None = None

    @cached_property
    def executor(self) -> Agent:
        role = self.role("executor" if self.route.has_gate else "solo")
        if self.planned and self.planned.tier:
            role = role.with_terms(tier=self.planned.tier)
        return self.agent(role, self.planned.worker if self.planned else "")

    @cached_property
    def hooks(self) -> InstalledGitHooks:
        """The checkout's. Blocks the first time."""
        return InstalledGitHooks(self.repo)

    @property
    def unit(self) -> UnitState | None:
        """The executor's conversation. A task with a plan has one only once something has to be put right."""
        return self.run.state.units.get(self.task.id)

    async def open_unit(self) -> UnitState:
        unit = self.unit
        return unit if unit and unit.said else await self.executor.open(self.task.id, await executor_brief(self))

    @property
    def plan(self) -> list[PlannedTask]:
        return msgspec.convert(self.task.plan or [], list[PlannedTask])

    async def adopt(self, steps: Sequence[PlannedTask]) -> None:
        """Makes `steps`, which are those still to do, the task's plan. Their checks become the task's too."""
        if (data := msgspec.to_builtins(steps)) != self.task.plan or self.task.replan:
            done = [step for step in self.run.state.children_of(self.task) if step.shipped]
            proved = [check for step in done for check in step.checks if check.origin == "plan"]
            promised = await in_thread(self.planned_checks, [command for step in steps for command in step.verify])
            checks = with_required_checks(self.task.first_checks, [*proved, *promised])
            self.run.emit(ev.Planned(self.task.id, data, checks))

    def planned_checks(self, commands: list[str]) -> list[Check]:
        """They must pass, but no person named them, so each is judged like any command of a model's. Blocks."""
        checks = choose_checks(self.folder, self.repo.root, commands, self.setup.prefs) if commands else []
        # Several often share a runner, and are told apart by what they are given.
        names = (one_line(f"{check.name.partition(' #')[0]} {check.command.split()[-1]}", 40) for check in checks)
        named = zip(checks, names, strict=True)
        return [structs.replace(check, name=name, origin="plan") for check, name in named if check.required]

    @property
    def result(self) -> ExecutorResult:
        """What was submitted for the task and its steps, as one."""
        return submitted_result(self.run.state, self.task)

    @property
    def revision(self) -> int:
        """Grows whenever an agent has worked on the task, and not when it is only replayed on newer code."""
        return (len(self.unit.said) if self.unit else 0) + self.task.gathered

    @property
    def is_steered(self) -> bool:
        """In a milestone, the person's words go to whichever agent works next, and hold nothing back."""
        return bool(self.task.feedback or (self.task.kind == "loose" and self.run.state.steers))

    def stuck(self, cause: Cause, message: str) -> Pause:
        return Pause(cause, message, f"`{self.resume_command}` tries again. The files are in {self.folder}")

    async def send_back(self, message: str, purpose: ev.Purpose, limit: int, at_limit: Pause, key: str = "") -> None:
        """To the executor. The count is in the journal, and starts again only when a person resumes or steers."""
        if (self.unit.times_told(purpose, key) if self.unit else 0) >= limit:
            raise at_limit
        self.run.emit(ev.MessageAdded((await self.open_unit()).id, message, purpose=purpose, key=key))

    async def repair(self, message: str, trouble: str) -> None:
        """A change that passed until the user's code moved is theirs to look at before more is spent on it."""
        if self.task.counts["target"]:
            limit, when = 0, "on top of your newer code"
        else:
            budget = self.setup.prefs.repair.budget
            limit = self.route.repairs if budget is None else budget
            when = f"after {count(limit, 'repair')}"
        await self.send_back(message, ev.Purpose.REPAIR, limit, self.stuck("verification_failed", f"{trouble} {when}."))

    async def open_worktree(self) -> None:
        task = self.task
        if not self.worktree.exists:
            last_seen = task.changes or (task.rebases[-1] if task.rebases else None)
            tree = last_seen.tree if last_seen else task.seed
            creating = in_thread(self.worktree.create, task.place.base, tree, self.run_context.spares)
            surveying = in_thread(self.environment.provided, self.folder)  # It looks only at the user's checkout.
            await gather_all([creating, surveying])
            if last_seen:
                self.run.emit(ev.Noticed("Built the worktree from the task's last snapshot."))
        elif task.rebases and not task.changes:
            await self._settle_rebase()
        if self.setup.prefs.worktree.setup:
            await self.access()  # Before the first edit, the setup command runs only the user's own code.

    async def rebase(self, event: ev.TaskRebased) -> None:
        await self.point_at(self.task.place.base, (await self.changes.refresh()).tree)
        self.run.emit(event)
        await self._settle_rebase()

    async def _settle_rebase(self) -> None:
        """Until the files have caught up with the new base, they would read as undoing it."""
        await in_thread(self.worktree.load, self.task.rebases[-1].tree)
        # Against the old HEAD, a submodule that the newer code moved would read as the task's edit.
        await self.point_at(self.task.place.base, self.task.rebases[-1].tree)
        await self.changes.refresh()

    async def point_at(self, commit: str, staged: str | None = None) -> None:
        for ref in await in_thread(self.worktree.point_at, commit, staged):
            self.run.notice_once(f"Commits made in the worktree are kept as {ref}. Their changes are part of the task.")

    async def lock_branch(self, branch: str) -> None:
        """Held from a look at `branch` until it has moved, so that tasks which finish together take turns."""
        lock = branch_lock(self.repo, branch)
        if not (self._turn and self._turn.lock_file == lock.lock_file):
            await self.end_turn()
            await lock.acquire()
            self._turn = lock

    async def end_turn(self) -> None:
        lock, self._turn = self._turn, None
        if lock:
            await lock.release()

    @asynccontextmanager
    async def working(self) -> AsyncIterator[None]:
        """The baseline is taken while the model works. If that fails, the gate fails alike and says why."""
        baseline = [asyncio.create_task(self.gate.baseline())] if "gate" in self.stages else []
        try:
            yield
        finally:
            await cancel_and_wait(*baseline)
            await self.end_turn()
            await self.close()


def branch_lock(repo: Repo, branch: str) -> AsyncFileLock:
    return AsyncFileLock(repo.private_folder / "turns" / digest(branch), thread_local=False, poll_interval=0.02)


def with_required_checks(standing: Sequence[Check], required: Sequence[Check]) -> list[Check]:
    """A command that is both runs once, and must pass. A plan that repeats the user's check leaves it theirs."""
    binding = [check for check in standing if check.required]
    return list({(check.command, check.folder): check for check in (*standing, *required, *binding)}.values())


def submitted_result(state: RunState, task: TaskState) -> ExecutorResult:
    steps = [step for step in state.children_of(task) if step.shipped]
    units = (state.units.get(name) for name in (*(step.id for step in steps), task.id))
    results = [msgspec.convert(unit.result | unit.submitted, ExecutorResult) for unit in units if unit and unit.result]
    if task.plan is None and results:
        return results[0]
    return ExecutorResult(
        outcome=results[-1].outcome if results else "done",
        summary="\n\n".join(result.summary for result in results if result.summary),
        title=results[0].title if len(steps) == 1 and results else "",
        changed_tests=[changed for result in results for changed in result.changed_tests],
        lessons=[lesson for result in results for lesson in result.lessons],
    )
