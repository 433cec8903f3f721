"""A milestone that is too small to be worth planning: its request is its spec, and it is one slice."""

from forge_tui.agent.results.scope import Result as Scope
from forge_tui.gsd.plans import PlannedSlice, Roadmap
from forge_tui.gsd.prose import plain_title
from forge_tui.pipeline.desk import Desk
from forge_tui.pipeline.drafts import has_paper, record_paper
from forge_tui.pipeline.planning.roadmap import record_roadmap
from forge_tui.pipeline.planning.scope import scope_text


async def run(desk: Desk) -> None:
    if not await has_paper(desk, "SCOPE", "CONTEXT"):
        await record_paper(desk, "SCOPE", scope_text(desk, Scope("", []), desk.request))
    await record_roadmap(desk, Roadmap([PlannedSlice(plain_title(desk.task.title) or "All of it", risk="low")]))
