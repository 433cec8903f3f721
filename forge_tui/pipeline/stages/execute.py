"""The steps of the task's plan if it has one, and the executor's conversation until it submits."""

from forge_tui.base.errors import Pause
from forge_tui.base.next_step import NextStep
from forge_tui.base.text import one_line
from forge_tui.journal import events as ev
from forge_tui.journal.state import UnitState
from forge_tui.pipeline.execution.steps import run_steps
from forge_tui.pipeline.execution.task_planner import has_new_steps
from forge_tui.pipeline.shipping.conflicts import conflict_pause, send_conflicts_back, unresolved_conflicts
from forge_tui.pipeline.task import TaskRunner

_WORTH_A_NEW_PLAN = ("verification_failed", "scope_drift", "agent_error", "merge_conflict", "needs_user_decision")


async def run(job: TaskRunner) -> bool:
    task = job.task
    if task.plan is not None and not await _steps_are_done(job):
        return False
    if task.plan is None or job.unit or job.is_steered:
        unit = await job.open_unit()
        while task.feedback:
            job.run.emit(ev.MessageAdded(unit.id, task.feedback[0], "steer", ev.Purpose.FEEDBACK))
        if unit.result is None or unit.open_calls or job.is_steered:
            await _converse(job, unit)
    conflicts = await unresolved_conflicts(job)
    if job.result.outcome == "blocked":
        raise conflict_pause(job, conflicts) if conflicts else _blocked(job)
    if conflicts:
        await send_conflicts_back(job, conflicts)
    return not conflicts


async def _steps_are_done(job: TaskRunner) -> bool:
    """False if a step is stuck and the planner is to have a look at it first, or if there are more steps."""
    try:
        await run_steps(job)
    except Pause as pause:
        # A step that only waits for an approval or an answer has calls open, and no plan would help it.
        units = (job.run.state.units.get(step.id) for step in job.run.state.children_of(job.task) if step.blocked)
        is_stuck = pause.cause in _WORTH_A_NEW_PLAN and any(unit and not unit.open_calls for unit in units)
        # An agent that gives up after the person has spoken is often caught between their words and the plan.
        is_torn = pause.cause == "needs_user_decision" and bool(job.run.state.guidance)
        if not is_stuck or job.task.counts["replan"] >= max(job.route.replans, is_torn):
            raise
        job.run.emit(ev.ReplanAsked(job.task.id, pause.message))
        return False
    if await has_new_steps(job):
        return False
    if job.task.kind == "slice":
        job.run_context.begin_unit(f"complete-slice {job.task.id}")
    return True


async def _converse(job: TaskRunner, unit: UnitState) -> None:
    await job.end_turn()
    job.enter("execute")
    if job.task.changes:  # Until there are some, nothing of ours has moved the branch.
        await job.point_at(job.task.place.base)
    try:
        async with job.changes.following():
            await job.executor.converse(unit)
    except Pause as pause:
        # When the agent gives up on a conflict, the conflict is what the person needs to hear about.
        if pause.cause == "agent_error" and (conflicts := await unresolved_conflicts(job)):
            raise conflict_pause(job, conflicts) from pause
        raise
    if "gate" not in job.stages:
        await job.changes.refresh()


def _blocked(job: TaskRunner) -> Pause:
    summary = job.unit.result.get("summary", "") if job.unit and job.unit.result else ""
    replanning = f" `{NextStep('replan')}` with your advice changes the plan." if job.planned else ""
    return Pause(
        "needs_user_decision",
        f"The agent cannot go on: {one_line(summary, 600) or 'it gave no reason.'}",
        f"Tell it what to do {NextStep('steer')}, or clear the way and run `{job.resume_command}`.{replanning}",
    )
