"""A slice goes onto its milestone's branch, so that later slices need not wait for its demo or its merge."""

from forge_tui.journal import events as ev
from forge_tui.pipeline.shipping.commit_and_merge import commit, gate_report_of, merge_into
from forge_tui.pipeline.shipping.records import record_edits_of
from forge_tui.pipeline.stages.demo import prepare_demo
from forge_tui.pipeline.task import TaskRunner


async def run(job: TaskRunner) -> bool:
    if job.task.stacked or job.task.kind != "slice":
        return True
    report = await gate_report_of(job)
    if "demo" in job.stages and not await prepare_demo(job):
        return False
    job.enter("stack")
    committed = await commit(job, report, await record_edits_of(job, report))
    if not committed or not await merge_into(job, job.task.place.stack, committed, "siblings"):
        return False
    job.run.emit(ev.Stacked(job.task.id, committed.commit))
    await job.end_turn()
    return True
