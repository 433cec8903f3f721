"""A review of the whole change. It is also every stage named `NAME_review`."""

from forge_tui.pipeline.review.review_loop import run_reviews
from forge_tui.pipeline.task import TaskRunner


async def run(job: TaskRunner, stage: str) -> bool:
    return await run_reviews(job, stage)
