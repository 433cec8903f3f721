"""Two planners draft a roadmap each. Then they answer each other in turn, until one accepts the other's."""

from functools import partial
from pathlib import Path

from forge_tui.agent.results.questions import ClarifyingQuestion
from forge_tui.agent.results.roadmap import Result as Draft
from forge_tui.base.threads import gather_all
from forge_tui.gsd.markdown.writing import bullets, escape_inline, escape_paragraphs
from forge_tui.gsd.plans.model import Roadmap
from forge_tui.gsd.plans.rendering import roadmap_text
from forge_tui.gsd.plans.validation import assign_ids, plan_problems
from forge_tui.gsd.stores.files import editable_text
from forge_tui.gsd.tree.unit_documents import UnitDocuments
from forge_tui.journal.questions import Query
from forge_tui.pipeline.drafts import DraftAuthor, approved_draft
from forge_tui.pipeline.planning.discuss import record_answers
from forge_tui.pipeline.prompts.briefs import milestone_brief, render_sections
from forge_tui.pipeline.roles import RoleRunner

Planner = DraftAuthor[Draft]
_CHOICES = ["Planner A's roadmap", "Planner B's roadmap"]


async def run(desk: RoleRunner) -> None:
    desk.enter("roadmap")
    a, b = (DraftAuthor(desk, name, name, Draft, _text, _problems) for name in ("planner_a", "planner_b"))
    agreed = await _debate(desk, a, b) if desk.route.debate_rounds else await a.draft(partial(milestone_brief, desk))

    async def revise(key: str, roadmap: Roadmap, reason: str) -> Roadmap:
        return _roadmap(await a.revise(key, Draft(roadmap.slices, roadmap.vision), reason))

    roadmap = await approved_draft(
        desk,
        "roadmap",
        _roadmap(agreed),
        title="The roadmap",
        render=_text,
        revise=revise,
        check=_problems,
    )
    await record_roadmap(desk, roadmap)


async def record_roadmap(desk: RoleRunner, roadmap: Roadmap) -> None:
    def write(root: Path) -> dict[str, str]:
        papers = UnitDocuments(root, desk.task.id)
        path, slices = papers.path("ROADMAP"), assign_ids(roadmap.slices, "S", papers.slice_folders)
        return {path: roadmap_text(desk.task.id, desk.task.title, roadmap.vision, slices, editable_text(root, path))}

    await desk.record("roadmap", write)


async def _debate(desk: RoleRunner, a: Planner, b: Planner) -> Draft:
    drafts = await gather_all(planner.draft(partial(milestone_brief, desk)) for planner in (a, b))
    # The debate is about how to cut the work, so two drafts that do not cut it agree.
    if _roadmap(drafts[0]).slices == _roadmap(drafts[1]).slices or all(len(draft.slices) == 1 for draft in drafts):
        return drafts[0]
    for turn in range(2 * desk.route.debate_rounds):
        other = turn % 2
        answer = await _answer(desk, f"debate {turn}", (b, a)[other], drafts[other])
        if not bullets(answer.objections):
            return drafts[other]
        drafts[1 - other] = answer
    return await _break_tie(desk, a, drafts)


async def _answer(desk: RoleRunner, key: str, planner: Planner, theirs: Draft) -> Draft:
    def check(answer: Draft) -> list[str]:
        return _problems(answer) if bullets(answer.objections) else []

    parts = {
        "The other planner's roadmap": _text(theirs),
        "Their objections to yours": "\n".join(bullets(theirs.objections)),
        "Your turn": "To accept theirs, submit no slices and no objections. Otherwise submit both.",
    }
    return await desk.consult(key, planner.role, Draft, render_sections(parts), check=check, unit=planner.key)


async def _break_tie(desk: RoleRunner, a: Planner, drafts: list[Draft]) -> Draft:
    """The person picks a side, or says how it is to be. Headless, A's goes on, with B's doubts on record."""
    if desk.run.state.options.headless:
        doubts = [ClarifyingQuestion(f"Planner B still objects: {objection}") for objection in drafts[1].objections]
        await record_answers(desk, "dispute", [(doubt, None) for doubt in doubts])
        return drafts[0]
    cases = (
        f"{name}: {'; '.join(escape_inline(planned.title) for planned in draft.slices)}. The other objects:\n"
        + "\n".join(bullets(other.objections))
        for name, draft, other in zip(_CHOICES, drafts, reversed(drafts), strict=True)
    )
    text = "\n\n".join(["The two planners do not agree. Pick a roadmap, or say how it should be.", *cases])
    ruling = (await desk.run.ask(Query(text, _CHOICES, id=f"{desk.task.id}:dispute"))).text.strip() or _CHOICES[0]
    if ruling in _CHOICES:
        return drafts[_CHOICES.index(ruling)]
    return await a.revise("ruling", drafts[0], f"The user heard both planners and decided: {ruling}")


def _roadmap(draft: Draft) -> Roadmap:
    return Roadmap(assign_ids(draft.slices, "S"), draft.vision)


def _text(draft: Draft | Roadmap) -> str:
    """For a person or another planner to read. The file has a terser form."""
    parts = [escape_paragraphs(draft.vision)]
    for planned in assign_ids(draft.slices, "S"):
        after = [f"after {', '.join(planned.depends)}"] * bool(planned.depends)
        writes = [f"changes {', '.join(f'`{path}`' for path in planned.writes)}"] * bool(planned.writes)
        facts = escape_inline(" · ".join([f"{planned.risk} risk", *after, *writes]))
        demo = [f"After this: {planned.demo}"] * bool(planned.demo.strip())
        parts += [
            f"**{planned.id}: {escape_inline(planned.title)}** · {facts}",
            "\n".join(bullets(demo + planned.criteria)),
        ]
    return "\n\n".join(filter(None, parts)) + "\n"


def _problems(draft: Draft | Roadmap) -> list[str]:
    return plan_problems(draft.slices, "S")
