"""The steps of a plan. Each gets a fresh executor and its own worktree, and lands on a branch that they share."""

from pathlib import Path

from msgspec import structs

from forge_tui.base.errors import Pause
from forge_tui.base.threads import in_thread
from forge_tui.git.trees import internal_commit
from forge_tui.git.worktree import child_location
from forge_tui.gsd.plans.model import PlannedTask
from forge_tui.journal import events as ev
from forge_tui.journal.state import TaskState
from forge_tui.pipeline.assignment import Assignment
from forge_tui.pipeline.context import RunContext
from forge_tui.pipeline.execution.scheduler import WorkItem, run_in_parallel
from forge_tui.pipeline.execution.stage_loop import run_stages
from forge_tui.pipeline.shipping.conflicts import replay_and_resolve
from forge_tui.pipeline.shipping.teardown import tear_down
from forge_tui.pipeline.task import TaskRunner, with_required_checks
from forge_tui.pipeline.workspace import TaskWorkspace

_WITHOUT_A_GATE = ["execute", "land"]


async def run_steps(runner: TaskRunner) -> None:
    """Runs the unfinished steps of the task's plan, and gathers their work into its own worktree."""
    state, task = runner.run.state, runner.task
    plan = {step.id: step for step in runner.assignment.plan}
    for child in state.children_of(task):
        if not child.shipped and child.name not in plan:
            runner.run.emit(ev.TaskDiscarded(child.id))
        if child.shipped or child.discarded:
            await _tear_down_step(runner.run_context, child)

    async def unfinished() -> list[WorkItem]:
        steps = ((step, state.tasks.get(str(task.path.child(name)))) for name, step in plan.items())
        return [WorkItem(step.id, step.depends, step.writes) for step, child in steps if not (child and child.shipped)]

    if await unfinished():
        await runner.workspace.unlock_branch()
        runner.enter("execute")
        await _fork(runner.workspace)
        await run_in_parallel(
            unfinished, lambda name: _run_step(runner, plan[name]), runner.run_context.width, runner.route.protected
        )
    if task.fork:
        await _gather(runner.workspace)


async def _fork(workspace: TaskWorkspace) -> None:
    """Starts the branch that the steps share, from the task's work so far."""
    task, git = workspace.task, workspace.repo.git
    if not task.fork:
        changes = await workspace.changes.refresh()
        start = task.place.base
        if changes.files:
            start = await in_thread(internal_commit, git, changes.tree, start, "The work so far")
        await in_thread(git.raw, "update-ref", workspace.worktree.steps_ref, start)
        workspace.run.emit(ev.Forked(task.id, start))


async def _gather(workspace: TaskWorkspace) -> None:
    """Brings the steps' work into the task's worktree. It is a replay, so edits made there by hand are kept."""
    task, mine = workspace.task, (await workspace.changes.refresh()).tree
    merged = await replay_and_resolve(workspace, task.fork, workspace.worktree.steps_ref, mine, "steps")
    await workspace.rebase(ev.TaskRebased(task.id, task.place.base, merged.tree, merged.conflicts, moved="steps"))


async def _run_step(parent: TaskRunner, step: PlannedTask) -> None:
    name, run = str(parent.task.path.child(step.id)), parent.run
    parent.run_context.begin_unit(f"execute-task {name}")
    async with parent.run_context.slots:
        if name not in run.state.tasks:
            run.emit(await in_thread(_start, parent.workspace, step, name))
        assignment = _step_assignment(parent.assignment, run.state.tasks[name], step)
        try:
            await run_stages(await in_thread(TaskRunner, parent.run_context, assignment, parent.stage_named))
        except Pause as pause:
            run.emit(ev.TaskBlocked(name, pause.cause, pause.message))
            raise Pause(pause.cause, f"{step.id}: {pause.message}", pause.next_step) from pause


def _start(parent: TaskWorkspace, step: PlannedTask, name: str) -> ev.TaskStarted:
    """Returns the event that starts a step.

    A check that the person named may only be met by the last step, so until then it just must not get worse.
    """
    shared = parent.worktree.steps_ref
    place = child_location(parent.task.place, step.id, parent.repo.git.resolve(shared))
    place.target = shared.removeprefix("refs/heads/")
    standing = [structs.replace(check, required=False) for check in parent.task.first_checks]
    checks = with_required_checks(standing, parent.planned_checks(step.verify))
    return ev.TaskStarted(name, step.title, place, checks, "step", parent.task.id)


def _step_assignment(parent: Assignment, task: TaskState, step: PlannedTask) -> Assignment:
    route = parent.route
    stages = (route.step_stages or ["execute", "gate", "land"]) if route.has_gate else _WITHOUT_A_GATE
    request = f"{task.title}\n\n{step.goal}".strip()
    return Assignment(task, route, request, stages, step, step.domain or parent.domain)


async def _tear_down_step(run_context: RunContext, step: TaskState) -> None:
    if Path(step.place.folder).parent.exists():
        await tear_down(
            await in_thread(TaskWorkspace, run_context.run, run_context.setup, step, run_context.worktree_pool)
        )
