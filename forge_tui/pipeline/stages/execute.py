"""The executor's conversation, until it submits."""

from forge_tui.base.errors import Pause
from forge_tui.base.text import one_line
from forge_tui.base.threads import in_thread
from forge_tui.pipeline.brief import write_brief
from forge_tui.pipeline.job import Job
from forge_tui.workspace.trees import with_conflict_markers


async def execute(job: Job) -> bool:
    state = job.run.state
    unit = state.units.get(job.task.id)
    if not unit or not unit.said:
        unit = job.agent.open(job.task.id, await in_thread(write_brief, state.request, job.task, job.setup))
    if unit.result is None or state.steers or unit.open_calls:
        await _converse(job)
    if job.result.outcome == "blocked":
        await _pause_for_conflict(job)
        raise Pause(
            "needs_user_decision",
            f"The agent is blocked: {one_line(job.result.summary, 600) or 'it gave no reason.'}",
            f"Tell it how to go on in `forge-tui --continue`, or clear the way and run `{job.resume_command}`.",
        )
    return True


async def _converse(job: Job) -> None:
    await job.turn.release(force=True)
    job.enter("execute")
    await job.point_at(job.task.place.base)
    try:
        async with job.changes.following():
            await job.agent.converse(job.unit)
    except Pause as pause:
        if pause.cause == "agent_error":
            await _pause_for_conflict(job)
        raise


async def unresolved_conflicts(job: Job) -> list[str]:
    conflicts = [path for rebase in job.task.rebases for path in rebase.conflicts]
    if not conflicts:
        return []
    return await in_thread(with_conflict_markers, job.repo.git, (await job.changes.refresh()).tree, conflicts)


async def _pause_for_conflict(job: Job) -> None:
    """When the agent gives up on a conflict, the conflict is what the person needs to hear about."""
    if conflicts := await unresolved_conflicts(job):
        raise job.stuck("merge_conflict", f"The change conflicts with your newer code in {', '.join(conflicts)}.")
