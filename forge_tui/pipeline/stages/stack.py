"""A slice goes onto its milestone's branch, so that later slices need not wait for its demo or its merge."""

from forge_tui.pipeline.job import Job
from forge_tui.pipeline.landing import commit, merge_into, report_of
from forge_tui.pipeline.records import amendments_of
from forge_tui.pipeline.stages.demo import rehearse
from forge_tui.runs import events as ev


async def run(job: Job) -> bool:
    if job.task.stacked or job.task.kind != "slice":
        return True
    report = await report_of(job)
    if "demo" in job.stages and not await rehearse(job):
        return False
    job.enter("stack")
    committed = await commit(job, report, await amendments_of(job, report))
    if not committed or not await merge_into(job, job.task.place.stack, committed, "siblings"):
        return False
    job.run.emit(ev.Stacked(job.task.id, committed.commit))
    await job.end_turn()
    return True
