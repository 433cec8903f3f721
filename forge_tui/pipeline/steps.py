"""The steps of a plan. Each gets a fresh executor and its own worktree, and lands on a branch that they share."""

from pathlib import Path

from msgspec import structs

from forge_tui.base.errors import Pause
from forge_tui.base.threads import in_thread
from forge_tui.gsd.plans import PlannedTask
from forge_tui.pipeline.conflicts import replay_settled
from forge_tui.pipeline.course import follow
from forge_tui.pipeline.job import Job, with_required
from forge_tui.pipeline.teardown import tear_down
from forge_tui.pipeline.workers import Work, work_through
from forge_tui.runs import events as ev
from forge_tui.runs.state import Task
from forge_tui.workspace.trees import internal_commit
from forge_tui.workspace.worktree import place_beside

_WITHOUT_A_GATE = ["execute", "land"]


async def carry_out_plan(job: Job) -> None:
    """Afterwards the job's own worktree holds all that its steps did."""
    state, task = job.run.state, job.task
    plan = {step.id: step for step in job.plan}
    for child in state.children_of(task):
        if not child.shipped and child.id.rpartition("/")[2] not in plan:
            job.run.emit(ev.TaskDiscarded(child.id))
        if child.shipped or child.discarded:
            await _clear_away(job, child)

    async def unfinished() -> list[Work]:
        steps = ((step, state.tasks.get(f"{task.id}/{name}")) for name, step in plan.items())
        return [Work(step.id, step.depends, step.writes) for step, child in steps if not (child and child.shipped)]

    if await unfinished():
        await job.end_turn()
        job.enter("execute")
        await _fork(job)
        await work_through(unfinished, lambda name: _do_step(job, plan[name]), job.crew.width, job.route.protected)
    if task.fork:
        await _gather(job)


async def _fork(job: Job) -> None:
    task, git = job.task, job.repo.git
    if not task.fork:
        changes = await job.changes.refresh()
        start = task.place.base
        if changes.files:
            start = await in_thread(internal_commit, git, changes.tree, start, "The work so far")
        await in_thread(git.raw, "update-ref", job.worktree.steps_ref, start)
        job.run.emit(ev.Forked(task.id, start))


async def _gather(job: Job) -> None:
    """As a replay, so that edits made by hand in the worktree meanwhile are kept."""
    task, mine = job.task, (await job.changes.refresh()).tree
    merged = await replay_settled(job, task.fork, job.worktree.steps_ref, mine, "steps")
    await job.rebase(ev.TaskRebased(task.id, task.place.base, merged.tree, merged.conflicts, moved="steps"))


async def _do_step(parent: Job, step: PlannedTask) -> None:
    name, run = f"{parent.task.id}/{step.id}", parent.run
    parent.crew.begin_unit(f"execute-task {name}")
    async with parent.crew.slots:
        if name not in run.state.tasks:
            run.emit(await in_thread(_start, parent, step, name))
        try:
            await follow(_job_of(parent, run.state.tasks[name], step))
        except Pause as pause:
            run.emit(ev.TaskBlocked(name, pause.cause, pause.message))
            raise Pause(pause.cause, f"{step.id}: {pause.message}", pause.next_step) from pause


def _start(parent: Job, step: PlannedTask, name: str) -> ev.TaskStarted:
    """A check that the person named may only be met by the last step, so until then it just must not get worse."""
    shared = parent.worktree.steps_ref
    place = place_beside(parent.task.place, step.id, parent.repo.git.resolve(shared))
    place.target = shared.removeprefix("refs/heads/")
    standing = [structs.replace(check, required=False) for check in parent.task.first_checks]
    checks = with_required(standing, parent.planned_checks(step.verify))
    return ev.TaskStarted(name, step.title, place, checks, "step", parent.task.id)


def _job_of(parent: Job, task: Task, step: PlannedTask | None) -> Job:
    route = parent.route
    stages = (route.step_stages or ["execute", "gate", "land"]) if route.has_gate else _WITHOUT_A_GATE
    request = f"{task.title}\n\n{step.goal if step else ''}".strip()
    job = Job(parent.crew, task, route, request, stages, step)
    job.domain = step.domain if step and step.domain else parent.domain
    return job


async def _clear_away(parent: Job, child: Task) -> None:
    if Path(child.place.folder).parent.exists():
        await tear_down(_job_of(parent, child, None))
