"""The function behind each stage name. A new stage gets a row here, and its name in `routes.STAGE_NAMES`."""

from functools import partial

from forge_tui.pipeline.review.review_loop import run_reviews
from forge_tui.pipeline.routes import reviewer_of
from forge_tui.pipeline.stages import (
    audit,
    check_plan,
    demo,
    execute,
    gate,
    land,
    lock_tests,
    plan,
    research,
    ship,
    stack,
)
from forge_tui.pipeline.task import Stage

STAGES: dict[str, Stage] = {
    "research": research.run,
    "plan": plan.run,
    "check_plan": check_plan.run,
    "lock_tests": lock_tests.run,
    "execute": execute.run,
    "gate": gate.run,
    "audit": audit.run,
    "demo": demo.run,
    "land": land.run,
    "stack": stack.run,
    "ship": ship.run,
}


def stage_named(name: str) -> Stage:
    """Returns the stage's function. `review` and every `NAME_review` share one, so a new reviewer needs no code."""
    return partial(run_reviews, stage=name) if reviewer_of(name) else STAGES[name]
