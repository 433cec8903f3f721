"""The planning step that lists the ways in which a milestone could be built, and what could go wrong."""

from functools import partial

from forge_tui.agent.results import Brainstorm
from forge_tui.gsd.markdown.writing import render_document
from forge_tui.journal import keys
from forge_tui.pipeline.drafts import has_document, record_document
from forge_tui.pipeline.prompts.briefs import milestone_brief
from forge_tui.pipeline.roles import RoleRunner


async def run(roles: RoleRunner) -> None:
    if await has_document(roles.run_context, roles.task, "BRAINSTORM", "SCOPE", "CONTEXT"):
        return
    roles.enter("brainstorm")
    ideas = await roles.consult(
        keys.BRAINSTORM, "brainstormer", Brainstorm, partial(milestone_brief, roles.run_context, roles.assignment)
    )
    parts = {"Recommended Approach": ideas.approach, "Alternatives": ideas.alternatives, "Risks": ideas.risks}
    await record_document(
        roles.run_context,
        roles.task,
        "BRAINSTORM",
        render_document(f"{roles.task.id}: {roles.task.title} — Brainstorm", parts),
    )
