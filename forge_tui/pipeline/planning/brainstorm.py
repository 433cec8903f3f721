"""The ways in which a milestone could be built, and what could go wrong."""

from functools import partial

from forge_tui.agent.results.brainstorm import Result as Ideas
from forge_tui.gsd.prose import document
from forge_tui.pipeline.brief import milestone_brief
from forge_tui.pipeline.desk import Desk
from forge_tui.pipeline.drafts import has_paper, record_paper


async def run(desk: Desk) -> None:
    if await has_paper(desk, "BRAINSTORM", "SCOPE", "CONTEXT"):
        return
    desk.enter("brainstorm")
    ideas = await desk.consult("brainstorm", "brainstormer", Ideas, partial(milestone_brief, desk))
    parts = {"Recommended Approach": ideas.approach, "Alternatives": ideas.alternatives, "Risks": ideas.risks}
    await record_paper(desk, "BRAINSTORM", document(f"{desk.task.id}: {desk.task.title} — Brainstorm", parts))
