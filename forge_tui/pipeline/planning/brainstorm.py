"""The ways in which a milestone could be built, and what could go wrong."""

from functools import partial

from forge_tui.agent.results.brainstorm import Result as Ideas
from forge_tui.gsd.markdown.writing import render_document
from forge_tui.pipeline.drafts import has_document, record_document
from forge_tui.pipeline.prompts.briefs import milestone_brief
from forge_tui.pipeline.roles import RoleRunner


async def run(desk: RoleRunner) -> None:
    if await has_document(desk, "BRAINSTORM", "SCOPE", "CONTEXT"):
        return
    desk.enter("brainstorm")
    ideas = await desk.consult("brainstorm", "brainstormer", Ideas, partial(milestone_brief, desk))
    parts = {"Recommended Approach": ideas.approach, "Alternatives": ideas.alternatives, "Risks": ideas.risks}
    await record_document(desk, "BRAINSTORM", render_document(f"{desk.task.id}: {desk.task.title} — Brainstorm", parts))
