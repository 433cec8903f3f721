"""The planning step that cuts a milestone into slices.

Two planners draft a roadmap each, and answer each other until one accepts the other's. There is nothing to
debate when the spec is one slice, or the request lists the slices.
"""

from functools import partial
from pathlib import Path

from forge_tui.agent.results import ClarifyingQuestion, RoadmapDraft, Scope
from forge_tui.base.threads import gather_all
from forge_tui.gsd.markdown.writing import bullets, escape_inline, escape_paragraphs, plain_title
from forge_tui.gsd.plans.model import PlannedSlice, Roadmap
from forge_tui.gsd.plans.rendering import roadmap_text
from forge_tui.gsd.plans.validation import assign_ids, plan_problems
from forge_tui.gsd.stores.files import editable_text
from forge_tui.gsd.tree.unit_documents import UnitDocuments
from forge_tui.journal import keys
from forge_tui.journal.questions import Query
from forge_tui.journal.state import TaskState
from forge_tui.pipeline.context import RunContext
from forge_tui.pipeline.drafts import DraftAuthor, approved_draft
from forge_tui.pipeline.planning.discuss import record_answers
from forge_tui.pipeline.prompts.briefs import milestone_brief, render_sections
from forge_tui.pipeline.roles import RoleRunner

Planner = DraftAuthor[RoadmapDraft]
_CHOICES = ["Planner A's roadmap", "Planner B's roadmap"]


async def run(roles: RoleRunner) -> None:
    scope = _approved_scope(roles)
    if scope and scope.is_one_slice:
        title = plain_title(roles.task.title) or "All of it"
        only_slice = PlannedSlice(title, demo=scope.goal, criteria=scope.criteria)
        await record_roadmap(roles.run_context, roles.task, Roadmap([only_slice], scope.goal))
        return
    roles.enter("roadmap")
    a, b = (DraftAuthor(roles, name, name, RoadmapDraft, _text, _problems) for name in keys.PLANNERS)
    agreed = (
        await _debate(roles, a, b)
        if roles.assignment.route.debate_rounds and not (scope and scope.slices_given)
        else await a.draft(partial(milestone_brief, roles.run_context, roles.assignment))
    )

    async def revise(key: str, roadmap: Roadmap, reason: str) -> Roadmap:
        return _roadmap(await a.revise(key, RoadmapDraft(roadmap.slices, roadmap.vision), reason))

    roadmap = await approved_draft(
        roles,
        keys.ROADMAP,
        _roadmap(agreed),
        title="The roadmap",
        render=_text,
        revise=revise,
        check=_problems,
    )
    await record_roadmap(roles.run_context, roles.task, roadmap)


def _approved_scope(roles: RoleRunner) -> Scope | None:
    key = keys.approved(keys.SCOPE)
    return roles.memo.get(key, Scope) if roles.memo.has(key) else None


async def record_roadmap(run_context: RunContext, task: TaskState, roadmap: Roadmap) -> None:
    def write(root: Path) -> dict[str, str]:
        documents = UnitDocuments(root, task.id)
        path, slices = documents.path("ROADMAP"), assign_ids(roadmap.slices, "S", documents.slice_folders)
        return {path: roadmap_text(task.id, task.title, roadmap.vision, slices, editable_text(root, path))}

    await run_context.record(task, keys.ROADMAP, write)


async def _debate(roles: RoleRunner, a: Planner, b: Planner) -> RoadmapDraft:
    """Returns the roadmap that the two planners settle on."""
    drafts = await gather_all(
        planner.draft(partial(milestone_brief, roles.run_context, roles.assignment)) for planner in (a, b)
    )
    # The debate is about how to cut the work, so two drafts that do not cut it agree.
    if _roadmap(drafts[0]).slices == _roadmap(drafts[1]).slices or all(len(draft.slices) == 1 for draft in drafts):
        return drafts[0]
    for turn in range(2 * roles.assignment.route.debate_rounds):
        speaker, mine, other = (b, 1, 0) if turn % 2 == 0 else (a, 0, 1)
        answer = await _answer(roles, keys.debate(turn), speaker, drafts[other])
        if not bullets(answer.objections):
            return drafts[other]
        drafts[mine] = answer
    return await _break_tie(roles, a, drafts)


async def _answer(roles: RoleRunner, key: str, planner: Planner, theirs: RoadmapDraft) -> RoadmapDraft:
    def check(answer: RoadmapDraft) -> list[str]:
        return _problems(answer) if bullets(answer.objections) else []

    parts = {
        "The other planner's roadmap": _text(theirs),
        "Their objections to yours": "\n".join(bullets(theirs.objections)),
        "Your turn": "To accept theirs, submit no slices and no objections. Otherwise submit both.",
    }
    return await roles.consult(key, planner.role, RoadmapDraft, render_sections(parts), check=check, unit=planner.key)


async def _break_tie(roles: RoleRunner, a: Planner, drafts: list[RoadmapDraft]) -> RoadmapDraft:
    """Returns the roadmap that the person picks or describes.

    With nobody to ask it is A's, with B's doubts on record.
    """
    if not roles.run.decider.asks_person("planner_dispute"):
        doubts = [ClarifyingQuestion(f"Planner B still objects: {objection}") for objection in drafts[1].objections]
        await record_answers(roles.run_context, roles.task, keys.PLANNER_DISPUTE, [(doubt, None) for doubt in doubts])
        return drafts[0]
    cases = (
        f"{name}: {'; '.join(escape_inline(planned.title) for planned in draft.slices)}. The other objects:\n"
        + "\n".join(bullets(other.objections))
        for name, draft, other in zip(_CHOICES, drafts, reversed(drafts), strict=True)
    )
    text = "\n\n".join(["The two planners do not agree. Pick a roadmap, or say how it should be.", *cases])
    ruling = (
        await roles.run.ask(
            Query(text, _CHOICES, "Which roadmap?", id=keys.of_task(roles.task.id, keys.PLANNER_DISPUTE))
        )
    ).text.strip() or _CHOICES[0]
    if ruling in _CHOICES:
        return drafts[_CHOICES.index(ruling)]
    return await a.revise(keys.PLANNER_RULING, drafts[0], f"The user heard both planners and decided: {ruling}")


def _roadmap(draft: RoadmapDraft) -> Roadmap:
    return Roadmap(assign_ids(draft.slices, "S"), draft.vision)


def _text(draft: RoadmapDraft | Roadmap) -> str:
    """Returns the roadmap for a person or another planner to read. The file has a terser form."""
    return slices_text(assign_ids(draft.slices, "S"), draft.vision)


def slices_text(slices: list[PlannedSlice], vision: str = "") -> str:
    parts = [escape_paragraphs(vision)]
    for planned in slices:
        facts = [f"{planned.risk} risk"]
        if planned.depends:
            facts.append(f"after {', '.join(planned.depends)}")
        if planned.writes:
            facts.append("changes " + ", ".join(f"`{path}`" for path in planned.writes))
        demo = [f"After this: {planned.demo}"] if planned.demo.strip() else []
        parts.append(f"**{planned.id}: {escape_inline(planned.title)}** · {escape_inline(' · '.join(facts))}")
        parts.append("\n".join(bullets(demo + planned.criteria)))
    return "\n\n".join(filter(None, parts)) + "\n"


def _problems(draft: RoadmapDraft | Roadmap) -> list[str]:
    return plan_problems(draft.slices, "S")
