"""One review of the whole change."""

from forge_tui.pipeline.job import Job
from forge_tui.pipeline.review.rounds import review


async def run(job: Job) -> bool:
    return await review(job, "review")
