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
from forge_tui.pipeline.execution.scheduler import WorkItem, run_in_parallel
from forge_tui.pipeline.execution.stage_loop import run_stages
from forge_tui.pipeline.shipping.conflicts import replay_and_resolve
from forge_tui.pipeline.shipping.teardown import tear_down
from forge_tui.pipeline.task import TaskRunner, with_required_checks

_WITHOUT_A_GATE = ["execute", "land"]


async def run_steps(job: TaskRunner) -> None:
    """Afterwards the job's own worktree holds all that its steps did."""
    state, task = job.run.state, job.task
    plan = {step.id: step for step in job.plan}
    for child in state.children_of(task):
        if not child.shipped and child.id.rpartition("/")[2] not in plan:
            job.run.emit(ev.TaskDiscarded(child.id))
        if child.shipped or child.discarded:
            await _tear_down_step(job, child)

    async def unfinished() -> list[WorkItem]:
        steps = ((step, state.tasks.get(f"{task.id}/{name}")) for name, step in plan.items())
        return [WorkItem(step.id, step.depends, step.writes) for step, child in steps if not (child and child.shipped)]

    if await unfinished():
        await job.end_turn()
        job.enter("execute")
        await _fork(job)
        await run_in_parallel(
            unfinished, lambda name: _run_step(job, plan[name]), job.run_context.width, job.route.protected
        )
    if task.fork:
        await _gather(job)


async def _fork(job: TaskRunner) -> None:
    task, git = job.task, job.repo.git
    if not task.fork:
        changes = await job.changes.refresh()
        start = task.place.base
        if changes.files:
            start = await in_thread(internal_commit, git, changes.tree, start, "The work so far")
        await in_thread(git.raw, "update-ref", job.worktree.steps_ref, start)
        job.run.emit(ev.Forked(task.id, start))


async def _gather(job: TaskRunner) -> None:
    """As a replay, so that edits made by hand in the worktree meanwhile are kept."""
    task, mine = job.task, (await job.changes.refresh()).tree
    merged = await replay_and_resolve(job, task.fork, job.worktree.steps_ref, mine, "steps")
    await job.rebase(ev.TaskRebased(task.id, task.place.base, merged.tree, merged.conflicts, moved="steps"))


async def _run_step(parent: TaskRunner, step: PlannedTask) -> None:
    name, run = f"{parent.task.id}/{step.id}", parent.run
    parent.run_context.begin_unit(f"execute-task {name}")
    async with parent.run_context.slots:
        if name not in run.state.tasks:
            run.emit(await in_thread(_start, parent, step, name))
        try:
            await run_stages(_step_runner(parent, run.state.tasks[name], step))
        except Pause as pause:
            run.emit(ev.TaskBlocked(name, pause.cause, pause.message))
            raise Pause(pause.cause, f"{step.id}: {pause.message}", pause.next_step) from pause


def _start(parent: TaskRunner, step: PlannedTask, name: str) -> ev.TaskStarted:
    """A check that the person named may only be met by the last step, so until then it just must not get worse."""
    shared = parent.worktree.steps_ref
    place = child_location(parent.task.place, step.id, parent.repo.git.resolve(shared))
    place.target = shared.removeprefix("refs/heads/")
    standing = [structs.replace(check, required=False) for check in parent.task.first_checks]
    checks = with_required_checks(standing, parent.planned_checks(step.verify))
    return ev.TaskStarted(name, step.title, place, checks, "step", parent.task.id)


def _step_runner(parent: TaskRunner, task: TaskState, step: PlannedTask | None) -> TaskRunner:
    route = parent.route
    stages = (route.step_stages or ["execute", "gate", "land"]) if route.has_gate else _WITHOUT_A_GATE
    request = f"{task.title}\n\n{step.goal if step else ''}".strip()
    job = TaskRunner(parent.run_context, task, route, request, stages, step)
    job.domain = step.domain if step and step.domain else parent.domain
    return job


async def _tear_down_step(parent: TaskRunner, child: TaskState) -> None:
    if Path(child.place.folder).parent.exists():
        await tear_down(_step_runner(parent, child, None))
