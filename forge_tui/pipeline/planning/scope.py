"""The spec: what the milestone will and will not do, as criteria that can be tested."""

from functools import partial

from forge_tui.agent.results.scope import Result as Scope
from forge_tui.gsd.markdown.writing import bullets, render_document
from forge_tui.pipeline.drafts import DraftAuthor, has_document, record_document
from forge_tui.pipeline.prompts.briefs import milestone_brief
from forge_tui.pipeline.roles import RoleRunner


async def run(desk: RoleRunner) -> None:
    """In a folder from another tool, CONTEXT is the spec that was agreed."""
    if await has_document(desk, "SCOPE", "CONTEXT"):
        return
    desk.enter("scope")
    author = DraftAuthor(desk, "scope", "scoper", Scope, partial(scope_text, desk), _problems)
    scope = await author.approved("The spec", await author.draft(partial(milestone_brief, desk)))
    await record_document(desk, "SCOPE", scope_text(desk, scope, desk.request))


def scope_text(desk: RoleRunner, scope: Scope, request: str = "") -> str:
    parts = {"Goal": scope.goal, "Criteria": scope.criteria, "Out of Scope": scope.out_of_scope, "Request": request}
    return render_document(f"{desk.task.id}: {desk.task.title} — Scope", parts)


def _problems(scope: Scope) -> list[str]:
    return [] if bullets(scope.criteria) else ["It needs at least one criterion."]
