"""A milestone's slices. They are built side by side and stacked on one branch, while demos and merges queue up."""

import asyncio
from functools import partial
from pathlib import Path

from msgspec import structs

from forge_tui.base.errors import Pause
from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.runners.detect import choose_checks
from forge_tui.git.milestone_branch import is_fully_merged, update_milestone_branch
from forge_tui.git.trees import checked_out, replay_change
from forge_tui.git.worktree import child_location, work_folder
from forge_tui.gsd.plans.slice_writes import slice_writes
from forge_tui.gsd.tree.loading import read_project
from forge_tui.gsd.tree.model import PlanNode
from forge_tui.journal import events as ev
from forge_tui.journal.state import TaskState
from forge_tui.pipeline.assignment import Assignment
from forge_tui.pipeline.context import RunContext, UnitLimitReached
from forge_tui.pipeline.execution.scheduler import WorkItem, run_in_parallel
from forge_tui.pipeline.execution.stage_loop import run_stages
from forge_tui.pipeline.planning.amend import SliceDropped, follow_steers
from forge_tui.pipeline.shipping.teardown import tear_down
from forge_tui.pipeline.stages.table import stage_named
from forge_tui.pipeline.task import TaskRunner
from forge_tui.pipeline.workspace import TaskWorkspace, branch_lock


def node_at(key: str, root: Path) -> PlanNode | None:
    """Returns the milestone, slice or task of that key in the `.gsd/` under `root`."""
    return read_project(root).find(key)


class SliceScheduler:
    """Builds one milestone's slices in parallel, and ships them in order."""

    def __init__(self, run_context: RunContext, milestone: Assignment) -> None:
        self._run_context = run_context
        self._milestone = milestone
        self._state = run_context.run.state
        self._nodes: dict[str, PlanNode] = {}
        self._built: asyncio.Queue[str | None] = asyncio.Queue()

    async def run(self) -> None:
        """Builds and ships every slice.

        A demo or a merge that has to wait does not stop the building, nor the other way round.
        """
        for name in self._state.stack:
            if self._state.tasks[name].parent == self._milestone.task.id:
                self._built.put_nowait(name)
        while True:
            steers = len(self._state.slice_steers)
            delivering, building = await asyncio.gather(self._deliver(), self._build_all(), return_exceptions=True)
            errors = [error for error in (building, delivering) if error]
            if errors:  # Real trouble matters more than `next` having done its unit.
                raise next((error for error in errors if not isinstance(error, UnitLimitReached)), errors[0])
            if steers == len(self._state.slice_steers):  # Words spoken at the last demo can still add a slice.
                break
        for task in self._state.children_of(self._milestone.task):
            if task.name not in self._nodes and not task.stacked:  # The person has taken it off the roadmap.
                await self._discard(task)

    async def _discard(self, dropped: TaskState) -> None:
        run_context = self._run_context
        for task in (*self._state.children_of(dropped), dropped):
            run_context.run.emit(ev.TaskDiscarded(task.id))
            await tear_down(
                await in_thread(TaskWorkspace, run_context.run, run_context.setup, task, run_context.worktree_pool)
            )
        kept = f"Any work of it stays on the branches whose names begin with {dropped.place.branch}."
        run_context.run.emit(ev.Noticed(f"{dropped.name} is dropped. {kept}"))

    async def _build_all(self) -> None:
        try:
            await run_in_parallel(self._unbuilt, self._build, self._run_context.width, self._milestone.route.protected)
        finally:
            self._built.put_nowait(None)

    async def _deliver(self) -> None:
        """Demos and ships slices in the order in which they were stacked, since each builds on the one before."""
        while name := await self._built.get():
            if not self._state.tasks[name].shipped:
                self._run_context.begin_unit(f"complete-slice {name}")
            await run_stages(await self._runner(self._state.tasks[name]))

    async def _unbuilt(self) -> list[WorkItem]:
        """Returns the slices still to build. They are read afresh, so that the person's edits to the roadmap count."""
        await follow_steers(self._run_context, self._milestone.task, self._milestone.route)
        self._run_context.invalidate_view()
        milestone = await self._run_context.read(partial(node_at, self._milestone.task.id))
        if not milestone or not milestone.children:
            problem = f" {milestone.problems[0]}" if milestone and milestone.problems else ""
            raise Pause(
                "needs_user_decision", f"{self._milestone.task.id} has no slices.{problem}", "Fix that, then resume."
            )
        self._nodes = {node.id: node for node in milestone.children}
        writes = await self._run_context.read(lambda root: slice_writes(root, milestone))
        return [
            WorkItem(node.id, node.depends, writes.get(node.id, ()))
            for node in milestone.children
            if self._is_due(node)
        ]

    def _is_due(self, node: PlanNode) -> bool:
        task = self._state.tasks.get(node.key)
        if task and task.discarded and not node.done:
            message = f"{node.id} was dropped, and is on the roadmap again."
            raise Pause("needs_user_decision", message, "Give it a new id there, then resume.")
        return not (task.stacked or task.discarded) if task else not node.done

    async def _build(self, slice_id: str) -> None:
        node, run = self._nodes[slice_id], self._run_context.run
        if not node.children:
            self._run_context.begin_unit(f"plan-slice {node.key}")
        elif all(task.settled for task in node.children):
            self._run_context.begin_unit(f"complete-slice {node.key}")
        if node.key not in self._state.tasks:
            async with branch_lock(self._run_context.repo, self._milestone.task.place.stack):
                run.emit(await in_thread(self._start, node))
        try:
            await run_stages(await self._runner(self._state.tasks[node.key]), until="stack")
        except SliceDropped:
            await self._discard(self._state.tasks[node.key])
            return
        except Pause as pause:
            run.emit(ev.TaskBlocked(node.key, pause.cause, pause.message))
            raise Pause(pause.cause, f"{node.id}: {pause.message}", pause.next_step) from pause
        self._built.put_nowait(node.key)

    def _start(self, node: PlanNode) -> ev.TaskStarted:
        state, repo, home = self._state, self._run_context.repo, self._milestone.task.place
        base = update_milestone_branch(repo, home.stack, home.target or home.base, spent=is_fully_merged(state))
        with checked_out(repo, base) as folder:  # Earlier slices may have added the project's first tests.
            checks = choose_checks(folder, repo.root, state.options.checks or [], self._run_context.setup.prefs)
        number = [task.id for task in state.tasks.values() if task.kind == "milestone"].index(self._milestone.task.id)
        first = structs.replace(home, folder=str(work_folder(repo, state.id)), branch=home.stack)
        place = child_location(first, f"m{number + 1}-{node.id}" if number else node.id, base)
        title = node.title or node.id
        return ev.TaskStarted(node.key, title, place, checks, "slice", self._milestone.task.id, self._seed(base))

    def _seed(self, base: str) -> str:
        """Returns the tree that a new slice starts from, if any.

        The first slice takes over the work of a task that proved too large for its route.
        """
        tasks = self._state.tasks.values()
        if any(task.kind == "slice" for task in tasks):
            return ""
        for task in tasks:
            if task.kind == "loose" and task.changes:
                merged = replay_change(self._run_context.repo.git, task.place.base, task.changes.tree, base)
                return "" if merged.conflicts else merged.tree
        return ""

    async def _runner(self, task: TaskState) -> TaskRunner:
        route = self._milestone.route
        stages = list(route.stages)
        if "stack" not in stages:
            stages.insert(-1, "stack")
        domain = next((node.domain for node in self._nodes.values() if node.key == task.id), "")
        assignment = Assignment(task, route, task.title, stages, domain=domain)
        return await in_thread(TaskRunner, self._run_context, assignment, stage_named)
