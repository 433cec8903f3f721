"""The stage that puts a slice on its milestone's branch, so that later slices need not wait for its demo or merge."""

from forge_tui.journal import events as ev
from forge_tui.pipeline.shipping.commit_and_merge import commit, gate_report_of, merge_into
from forge_tui.pipeline.stages.demo import prepare_demo
from forge_tui.pipeline.task import TaskRunner


async def run(runner: TaskRunner) -> bool:
    if runner.task.stacked or not runner.strategy.is_on_roadmap:
        return True
    report = await gate_report_of(runner)
    if "demo" in runner.assignment.stages and not await prepare_demo(runner):
        return False
    runner.enter("stack")
    committed = await commit(
        runner, report, await runner.strategy.record_edits(runner.run_context, runner.assignment, report)
    )
    if not committed or not await merge_into(runner, runner.task.place.stack, committed, "siblings"):
        return False
    runner.run.emit(ev.Stacked(runner.task.id, committed.commit))
    await runner.workspace.unlock_branch()
    return True
