"""A review of the whole change. It is also every stage named `NAME_review`."""

from forge_tui.pipeline.job import Job
from forge_tui.pipeline.review.rounds import review


async def run(job: Job, stage: str) -> bool:
    return await review(job, stage)
