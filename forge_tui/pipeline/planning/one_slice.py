"""The planning step for a milestone that is too small to plan: its request is its spec, and it is one slice."""

from forge_tui.agent.results import Scope
from forge_tui.gsd.markdown.writing import plain_title
from forge_tui.gsd.plans.model import PlannedSlice, Roadmap
from forge_tui.pipeline.drafts import has_document, record_document
from forge_tui.pipeline.planning.roadmap import record_roadmap
from forge_tui.pipeline.planning.scope import scope_text
from forge_tui.pipeline.roles import RoleRunner


async def run(roles: RoleRunner) -> None:
    if not await has_document(roles.run_context, roles.task, "SCOPE", "CONTEXT"):
        await record_document(
            roles.run_context, roles.task, "SCOPE", scope_text(roles.task, Scope("", []), roles.assignment.request)
        )
    await record_roadmap(
        roles.run_context, roles.task, Roadmap([PlannedSlice(plain_title(roles.task.title) or "All of it", risk="low")])
    )
