"""The stage that does the work: the steps of the task's plan, and the executor's conversation until it submits."""

from forge_tui.base.errors import Pause
from forge_tui.base.next_step import NextStep
from forge_tui.base.text import head_and_tail, printable
from forge_tui.journal import events as ev
from forge_tui.journal.state import UnitState
from forge_tui.pipeline.execution.steps import run_steps
from forge_tui.pipeline.execution.task_planner import has_new_steps
from forge_tui.pipeline.prompts.review_briefs import gate_summary
from forge_tui.pipeline.shipping.conflicts import conflict_pause, send_conflicts_back, unresolved_conflicts
from forge_tui.pipeline.task import TaskRunner

_ACCOUNT_CHARACTERS = 8000
_WORTH_A_NEW_PLAN = ("verification_failed", "scope_drift", "agent_error", "merge_conflict", "needs_user_decision")


async def run(runner: TaskRunner) -> bool:
    task = runner.task
    if task.plan is not None and not await _steps_are_done(runner):
        return False
    if task.plan is None or runner.unit or runner.is_steered:
        seen = task.report if runner.is_steered and task.judged else None
        unit = await runner.open_unit()
        if seen:
            result = f"The gate's result for the change so far:\n{gate_summary(seen)}"
            runner.run.emit(ev.MessageAdded(unit.id, result, purpose=ev.Purpose.GATE_RESULT))
        while task.feedback:
            runner.run.emit(ev.MessageAdded(unit.id, task.feedback[0], "steer", ev.Purpose.FEEDBACK))
        if unit.result is None or unit.open_calls or runner.is_steered:
            await _converse(runner, unit)
    conflicts = await unresolved_conflicts(runner.workspace)
    if runner.result.outcome == "blocked":
        raise conflict_pause(runner, conflicts) if conflicts else _blocked(runner)
    if conflicts:
        await send_conflicts_back(runner, conflicts)
    return not conflicts


async def _steps_are_done(runner: TaskRunner) -> bool:
    """Runs the plan's steps. Returns False if a stuck step needs the planner first, or if there are new steps."""
    try:
        await run_steps(runner)
    except Pause as pause:
        # A step that only waits for an approval or an answer has calls open, and no plan would help it.
        units = (
            runner.run.state.units.get(step.id) for step in runner.run.state.children_of(runner.task) if step.blocked
        )
        is_stuck = pause.cause in _WORTH_A_NEW_PLAN and any(unit and not unit.open_calls for unit in units)
        # An agent that gives up after the person has spoken is often caught between their words and the plan.
        most_replans = runner.route.replans
        if pause.cause == "needs_user_decision" and runner.run.state.guidance:
            most_replans = max(most_replans, 1)
        if not is_stuck or runner.task.counts["replan"] >= most_replans:
            raise
        runner.run.emit(ev.ReplanAsked(runner.task.id, pause.message))
        return False
    if await has_new_steps(runner):
        return False
    if runner.strategy.is_on_roadmap:
        runner.run_context.begin_unit(f"complete-slice {runner.task.id}")
    return True


async def _converse(runner: TaskRunner, unit: UnitState) -> None:
    await runner.workspace.unlock_branch()
    runner.enter("execute")
    if runner.task.changes:  # Until there are some, nothing of ours has moved the branch.
        await runner.workspace.point_at(runner.task.place.base)
    try:
        async with runner.workspace.changes.following():
            await runner.executor.converse(unit, runner.tell_of_new_grants)
    except Pause as pause:
        # When the agent gives up on a conflict, the conflict is what the person needs to hear about.
        if pause.cause == "agent_error" and (conflicts := await unresolved_conflicts(runner.workspace)):
            raise conflict_pause(runner, conflicts) from pause
        raise
    # Only bubblewrap keeps the checks from the model's servers, which would answer them or hold their port.
    await runner.workspace.sandbox.shell.background.stop_all()
    if "gate" not in runner.assignment.stages:
        await runner.workspace.changes.refresh()


def _blocked(runner: TaskRunner) -> Pause:
    summary = runner.unit.result.get("summary", "") if runner.unit and runner.unit.result else ""
    account = head_and_tail(printable(summary).strip(), _ACCOUNT_CHARACTERS)
    replanning = f" `{NextStep('replan')}` with your advice changes the plan." if runner.assignment.planned else ""
    return Pause(
        "needs_user_decision",
        f"The agent cannot go on: {account or 'it gave no reason.'}",
        f"Tell it what to do {NextStep('steer')}, or clear the way and run `{runner.run.resume_command}`.{replanning}",
    )
