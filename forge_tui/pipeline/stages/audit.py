"""The stage that checks, with no model, that a step made what its plan promised and kept to its files."""

from forge_tui.base.errors import Pause
from forge_tui.base.next_step import NextStep
from forge_tui.base.text import one_line
from forge_tui.base.threads import in_thread
from forge_tui.journal import events as ev
from forge_tui.pipeline.prompts.review_briefs import bullet_list
from forge_tui.pipeline.review.plan_audit import unmet_must_haves, unplanned_files
from forge_tui.pipeline.task import TaskRunner

_MOST_NAMED = 30


async def run(runner: TaskRunner) -> bool:
    planned, changes = runner.assignment.planned, runner.task.changes
    if not planned or not changes:
        return True
    if outside := unplanned_files(planned, changes.files)[:_MOST_NAMED]:
        runner.enter("audit")
        await runner.send_back(
            f"These are outside what this step may change ({', '.join(planned.writes)}):\n{bullet_list(outside)}\n\n"
            "Put them back as they were, then submit again. If the step cannot be done without them, say why.",
            ev.Purpose.SCOPE_DRIFT,
            1,
            Pause(
                "scope_drift",
                f"It changed {one_line(', '.join(outside), 300)}, outside its plan. "
                f"The agent says: {one_line(runner.result.summary, 400) or 'nothing more.'}",
                f"`{NextStep('replan')}` can widen the plan, "
                f"and `{runner.run.resume_command}` asks again to keep to it.",
            ),
        )
        return False
    if faults := await in_thread(
        unmet_must_haves, runner.workspace.repo.git, runner.task.place.base, changes.tree, planned
    ):
        runner.enter("audit")
        message = f"The checks pass, but the plan's must-haves do not hold:\n{bullet_list(faults)}\n\n"
        await runner.repair(
            f"{message}Finish the work, then submit again.", f"A must-have fails ({faults[0].strip('.')})"
        )
    return not faults
