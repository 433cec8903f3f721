"""Is the change what was asked for?"""

from forge_tui.pipeline.job import Job
from forge_tui.pipeline.review.rounds import review


async def run(job: Job) -> bool:
    return await review(job, "spec_review")
