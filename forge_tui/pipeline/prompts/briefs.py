"""What a unit is told when it starts. Each part has a budget, so a brief does not grow with the work that is done."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Literal

from forge_tui.base.text import head_and_tail
from forge_tui.base.threads import in_thread
from forge_tui.gsd.markdown.writing import find_section
from forge_tui.gsd.plans.model import PlannedTask
from forge_tui.gsd.plans.rendering import task_text
from forge_tui.gsd.stores.prompt_selection import decisions_for_prompt, memories_for_prompt
from forge_tui.gsd.tree.node_files import read_or_empty
from forge_tui.gsd.tree.unit_documents import UnitDocuments
from forge_tui.journal.evidence import Check
from forge_tui.pipeline.prompts.advice import advice_for
from forge_tui.pipeline.roles import RoleRunner

BriefSections = dict[str, str]
_OWN, _NEAR, _FAR = 24_000, 8000, 3000  # Characters of a part, by how closely it concerns the unit.
_MOST_SUMMARIES = 5
_MEMORIES = "Learned in earlier tasks"
_ADVICE = "Keep in mind"


async def executor_brief(desk: RoleRunner) -> str:
    """For an executor."""
    if desk.task.kind == "loose":
        tokens = desk.setup.prefs.token_budget.auto_memory
        parts = {"Request": desk.request, _MEMORIES: await in_thread(memories_for_prompt, desk.repo.root, tokens)}
    else:
        parts = await desk.run_context.read(
            partial(_step_parts, desk, desk.planned) if desk.planned else partial(_task_parts, desk)
        )
    if desk.task.plan:
        done = "\n".join(f"- {step.title}" for step in desk.run.state.children_of(desk.task) if step.shipped)
        parts["Done already"] = f"Your folder holds these. Do only what you are told next.\n{head_and_tail(done, _FAR)}"
    return render_sections(parts | await _closing_parts(desk, "executor"))


async def planning_brief(desk: RoleRunner, extra: BriefSections) -> str:
    """For those who research, plan or check a slice or a loose task."""
    return render_sections(
        await desk.run_context.read(partial(_task_parts, desk)) | extra | await _closing_parts(desk, "planner")
    )


async def milestone_brief(desk: RoleRunner) -> str:
    """For those who shape a milestone or an epic: all that has been settled about it so far."""

    def read(root: Path) -> BriefSections:
        papers = UnitDocuments(root, desk.task.id)
        scope, context = papers.body("SCOPE"), papers.body("CONTEXT") or papers.body("CONTEXT-DRAFT")
        parts = {
            "Request": "" if find_section(scope, "Request") else desk.request,
            "Project": _quoted(read_or_empty(root, ".gsd/PROJECT.md", []), _FAR),
            "Scope": _quoted(scope, _OWN + len(desk.request)),
            "Context": _quoted(context, _OWN),
            **{kind.title(): _quoted(papers.body(kind), _NEAR) for kind in ("BRAINSTORM", "RESEARCH", "ROADMAP")},
        }
        return parts | _knowledge(desk, root, f"{desk.request} {scope}", context)

    closing = {"Files": await desk.context(desk.request), _ADVICE: await advice_for(desk, "planner")}
    return render_sections(await desk.run_context.read(read) | _guidance(desk) | closing)


def render_sections(parts: BriefSections) -> str:
    return "\n\n".join(f"## {title}\n{text.strip()}" for title, text in parts.items() if text.strip())


def _task_parts(desk: RoleRunner, root: Path) -> BriefSections:
    unit, *ids = desk.task.id.split("/")
    papers = UnitDocuments(root, unit)
    research = _quoted(papers.body("RESEARCH", *ids) or papers.body("RESEARCH"), _NEAR)
    if not ids:
        return {"Request": desk.request, "Research": research} | _knowledge(desk, root, desk.request)
    goal, context = papers.slice_goal(*ids) or desk.request, papers.body("CONTEXT")
    parts = {
        "Your slice": head_and_tail(goal, _NEAR),
        "Its context": _quoted(papers.body("CONTEXT", *ids), _NEAR),
        "Its plan so far": _quoted(papers.body("PLAN", *ids), _NEAR),
        "Its milestone": _quoted(papers.body("SCOPE"), _OWN) + _quoted(context, _NEAR),
        "All the slices": head_and_tail("\n".join(f"- {entry.id}: {entry.title}" for entry in papers.slices), _FAR),
        "Built before": _latest(papers.body("SUMMARY", name) for name in papers.builds_on(*ids)[-_MOST_SUMMARIES:]),
        "Research": research,
    }
    return parts | _knowledge(desk, root, goal, context)


def _step_parts(desk: RoleRunner, step: PlannedTask, root: Path) -> BriefSections:
    unit, *ids, _ = desk.task.id.split("/")
    papers, state = UnitDocuments(root, unit), desk.run.state
    decided = find_section(papers.body("CONTEXT"), r".*\bDecisions")
    plan = (ids and _current_text(desk, papers.path("PLAN", *ids, step.id))) or task_text(step)
    summaries = (papers.body("SUMMARY", *ids, name) if ids else _submitted(desk, name) for name in _builds_on(step))
    parts = {
        "Your task": f"Do this task only. Other executors do the rest.\n{_quoted(plan, _OWN)}",
        "It is part of": head_and_tail(papers.slice_goal(*ids) if ids else state.request, _OWN),
        "Its milestone's request": head_and_tail(find_section(papers.body("SCOPE"), "Request"), _NEAR),
        "The user's decisions": head_and_tail(decided, _FAR),
        "Built before": _latest(summaries),
        "Where earlier work stopped": _quoted(papers.body("CONTINUE", *ids), _FAR),
        "Research": _quoted(papers.body("RESEARCH", *ids), _NEAR),
        "Forward intelligence": _latest(papers.forward_intelligence(*ids) if ids else ()),
    }
    return parts | _knowledge(desk, root, desk.request, decided)


def _current_text(desk: RoleRunner, path: str) -> str:
    """The run's view of the whole folder is only renewed between slices."""
    current, record = read_or_empty(desk.repo.root, path, []), desk.run.state.records.get(path)
    return record.onto(current) if record else current


def _builds_on(step: PlannedTask) -> list[str]:
    """A plan that does not say is carried out in order, so there it is the task before."""
    if step.depends or step.writes:
        return step.depends[-_MOST_SUMMARIES:]
    number = step.id[1:]
    return [f"T{int(number) - 1:02}"] if number.isdigit() else []


def _submitted(desk: RoleRunner, name: str) -> str:
    unit = desk.run.state.units.get(f"{desk.task.parent}/{name}")
    return f"{name}: {unit.result.get('summary', '')}" if unit and unit.result else ""


def _latest(texts: Iterable[str]) -> str:
    return "".join([_quoted(text, _FAR) for text in texts if text][-_MOST_SUMMARIES:])


def _quoted(text: str, limit: int) -> str:
    """So that a document's own headings do not read as the brief's."""
    has_content = any(line.strip() and not line.startswith("#") for line in text.splitlines())
    return f"<document>\n{head_and_tail(text.strip(), limit)}\n</document>\n" if has_content else ""


def _knowledge(desk: RoleRunner, root: Path, about: str, known: str = "") -> BriefSections:
    return {
        "Decided earlier": decisions_for_prompt(root, about, known),
        _MEMORIES: memories_for_prompt(root, desk.setup.prefs.token_budget.auto_memory),
    }


def _guidance(desk: RoleRunner) -> BriefSections:
    """Words that still wait are delivered by the loop."""
    state = desk.run.state
    return {"The user also said": "\n\n".join(state.guidance[: len(state.guidance) - len(state.steers)])}


async def _closing_parts(desk: RoleRunner, reader: Literal["planner", "executor"]) -> BriefSections:
    about = " ".join([desk.request, *(desk.planned.writes if desk.planned else ())])
    files, advice = await desk.context(about, code=True), await advice_for(desk, reader)
    return _guidance(desk) | {"Checks": _checks(desk, reader), "Files": files, _ADVICE: advice}


def _checks(desk: RoleRunner, reader: str) -> str:
    listed = head_and_tail("\n".join(map(_describe, desk.task.checks)), _NEAR)
    if "gate" not in desk.stages:
        return f"In this task nothing is run for you after you submit, so run what you need yourself.\n{listed}"
    if not listed and reader == "planner":
        return (
            "None were found. Plan tests that need nothing installed, such as `python3 -m unittest` or `node --test`."
        )
    return listed or "None were found. Try the change yourself if you can."


def _describe(check: Check) -> str:
    where = f" in {check.folder}/" if check.folder else ""
    return f"- `{check.command}`{where} {'must pass' if check.required else 'must show no new failure'}"
