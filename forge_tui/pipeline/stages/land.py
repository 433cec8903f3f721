"""A step's commit joins those of the other steps."""

from forge_tui.pipeline.job import Job
from forge_tui.pipeline.landing import commit, merge_into, report_of
from forge_tui.pipeline.records import record_step
from forge_tui.runs import events as ev


async def run(job: Job) -> bool:
    report = await report_of(job)
    job.enter("land")
    committed = await commit(job, report, {})
    if not committed or not await merge_into(job, job.task.place.target, committed, "siblings"):
        return False
    await record_step(job, report)
    job.run.emit(ev.Shipped(job.task.id, "merge", committed.commit))
    return True
