"""The stage that commits a step onto the branch that it shares with the other steps of its plan."""

from forge_tui.journal import events as ev
from forge_tui.pipeline.shipping.commit_and_merge import commit, gate_report_of, merge_into
from forge_tui.pipeline.shipping.records import record_step
from forge_tui.pipeline.task import TaskRunner


async def run(runner: TaskRunner) -> bool:
    report = await gate_report_of(runner)
    runner.enter("land")
    committed = await commit(runner, report, {})
    if not committed or not await merge_into(runner, runner.task.place.target, committed, "siblings"):
        return False
    await record_step(runner.run_context, runner.task, report)
    runner.run.emit(ev.Shipped(runner.task.id, "merge", committed.commit))
    return True
