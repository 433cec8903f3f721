"""A milestone that is too small to be worth planning: its request is its spec, and it is one slice."""

from forge_tui.agent.results.scope import Result as Scope
from forge_tui.gsd.markdown.writing import plain_title
from forge_tui.gsd.plans.model import PlannedSlice, Roadmap
from forge_tui.pipeline.drafts import has_document, record_document
from forge_tui.pipeline.planning.roadmap import record_roadmap
from forge_tui.pipeline.planning.scope import scope_text
from forge_tui.pipeline.roles import RoleRunner


async def run(desk: RoleRunner) -> None:
    if not await has_document(desk, "SCOPE", "CONTEXT"):
        await record_document(desk, "SCOPE", scope_text(desk, Scope("", []), desk.request))
    await record_roadmap(desk, Roadmap([PlannedSlice(plain_title(desk.task.title) or "All of it", risk="low")]))
