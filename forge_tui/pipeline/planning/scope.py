"""The planning step that writes the spec: what the milestone will and will not do, as criteria that can be tested."""

from functools import partial

from forge_tui.agent.results import Scope
from forge_tui.gsd.markdown.writing import bullets, render_document
from forge_tui.journal import keys
from forge_tui.journal.state import TaskState
from forge_tui.pipeline.drafts import DraftAuthor, has_document, record_document
from forge_tui.pipeline.prompts.briefs import milestone_brief
from forge_tui.pipeline.prompts.hand_offs import subject_of
from forge_tui.pipeline.roles import RoleRunner


async def run(roles: RoleRunner) -> None:
    """Writes the spec and has it approved, unless there is one.

    In a folder from another tool, CONTEXT is the spec that was agreed.
    """
    if await has_document(roles.run_context, roles.task, "SCOPE", "CONTEXT"):
        return
    roles.enter("scope")
    author = DraftAuthor(roles, keys.SCOPE, "scoper", Scope, partial(scope_text, roles.task), _problems)
    scope = await author.approved(
        "The spec", await author.draft(partial(milestone_brief, roles.run_context, roles.assignment))
    )
    request = subject_of(roles.run.state, roles.assignment.request)
    await record_document(roles.run_context, roles.task, "SCOPE", scope_text(roles.task, scope, request))


def scope_text(task: TaskState, scope: Scope, request: str = "") -> str:
    parts = {
        "Goal": scope.goal,
        "Criteria": scope.criteria,
        "Out of Scope": scope.out_of_scope,
        "Size": "One slice: it is built, tried and merged in one piece." if scope.is_one_slice else "",
        "Request": request,
    }
    return render_document(f"{task.id}: {task.title} — Scope", parts)


def _problems(scope: Scope) -> list[str]:
    return [] if bullets(scope.criteria) else ["It needs at least one criterion."]
