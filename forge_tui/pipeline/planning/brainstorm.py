"""The planning step that lists the ways in which a milestone could be built, and what could go wrong."""

from functools import partial

from forge_tui.agent.results import Brainstorm
from forge_tui.gsd.markdown.writing import render_document
from forge_tui.journal import keys
from forge_tui.journal.state import TaskState
from forge_tui.pipeline.drafts import DraftAuthor, has_document, record_document
from forge_tui.pipeline.prompts.briefs import milestone_brief
from forge_tui.pipeline.roles import RoleRunner


async def run(roles: RoleRunner) -> None:
    if await has_document(roles.run_context, roles.task, "BRAINSTORM", "SCOPE", "CONTEXT"):
        return
    is_joined = roles.run.state.options.discuss
    if _is_too_small(roles) and not is_joined:
        return
    roles.enter("brainstorm")
    author = DraftAuthor(roles, keys.BRAINSTORM, "brainstormer", Brainstorm, partial(_text, roles.task), lambda _: [])
    ideas = await author.draft(partial(milestone_brief, roles.run_context, roles.assignment))
    if is_joined:
        ideas = await author.approved("The approach", ideas)
    await record_document(roles.run_context, roles.task, "BRAINSTORM", _text(roles.task, ideas))


def _is_too_small(roles: RoleRunner) -> bool:
    """Whether the request is a milestone only because it is sensitive, and has no ways to choose between."""
    state = roles.run.state
    routed = state.routes.get(roles.task.id, state.route)
    return routed is not None and routed.score is not None and routed.score < roles.assignment.route.unplanned_below


def _text(task: TaskState, ideas: Brainstorm) -> str:
    parts = {"Recommended Approach": ideas.approach, "Alternatives": ideas.alternatives, "Risks": ideas.risks}
    return render_document(f"{task.id}: {task.title} — Brainstorm", parts)
