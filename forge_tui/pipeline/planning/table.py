"""The function behind each planning step. A new step gets a row here, and its name in `routes.PLANNING_STEP_NAMES`."""

from collections.abc import Awaitable, Callable

from forge_tui.pipeline.planning import brainstorm, discuss, integration_review, learn, one_slice, roadmap, scope, split
from forge_tui.pipeline.roles import RoleRunner

PlanningStep = Callable[[RoleRunner], Awaitable[None]]

PLANNING_STEPS: dict[str, PlanningStep] = {
    "brainstorm": brainstorm.run,
    "scope": scope.run,
    "discuss": discuss.run,
    "roadmap": roadmap.run,
    "one_slice": one_slice.run,
    "split": split.run,
    "integration_review": integration_review.run,
    "learn": learn.run,
}
