"""What a unit is told when it starts. Each part has a budget, so a brief does not grow with the work that is done."""

import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Literal

from forge_tui.base.text import head_and_tail
from forge_tui.base.threads import in_thread
from forge_tui.context.finder import find_relevant_code
from forge_tui.gsd.markdown.writing import find_section
from forge_tui.gsd.plans.model import PlannedTask
from forge_tui.gsd.plans.rendering import task_text
from forge_tui.gsd.stores.prompt_selection import decisions_for_prompt
from forge_tui.gsd.tree.node_files import read_or_empty
from forge_tui.gsd.tree.unit_documents import UnitDocuments
from forge_tui.journal import events as ev
from forge_tui.journal.evidence import Check
from forge_tui.pipeline.assignment import Assignment
from forge_tui.pipeline.context import RunContext
from forge_tui.pipeline.prompts.advice import advice_for
from forge_tui.pipeline.prompts.diffs import diff_for_review, review_terms
from forge_tui.pipeline.prompts.hand_offs import conversation_sections, guidance_sections, subject_of
from forge_tui.pipeline.prompts.recall import memory_sections, similar_run_sections

BriefSections = dict[str, str]
_OWN, _NEAR, _FAR = 24_000, 8000, 3000  # Characters of a part, by how closely it concerns the unit.
_MOST_SUMMARIES = 5
# A plan's file spells these out for other readers of the format.
_DEFAULT_FIELD = re.compile(
    r'^ +(provides: ""|min_lines: 1|(stub_patterns|key_links|artifacts): \[\])\r?\n', re.MULTILINE
)
_ADVICE, _SLICE = "Keep in mind", "Your slice"


async def executor_brief(run_context: RunContext, assignment: Assignment, own_sections: BriefSections) -> str:
    """Returns an executor's first message. `own_sections` come from the task's strategy."""
    parts = dict(own_sections)
    if assignment.task.plan:
        steps = run_context.run.state.children_of(assignment.task)
        done = "\n".join(f"- {step.title}" for step in steps if step.shipped)
        parts["Done already"] = f"Your folder holds these. Do only what you are told next.\n{head_and_tail(done, _FAR)}"
        parts["The change so far"] = await in_thread(_change_so_far, run_context, assignment)
    return render_sections(parts | await _closing_parts(run_context, assignment, "executor", parts))


async def planning_brief(run_context: RunContext, assignment: Assignment, extra: BriefSections) -> str:
    """Returns the brief of a role that researches, plans or checks a slice or a loose task."""
    parts = await run_context.read(partial(task_sections, run_context, assignment)) | extra
    return render_sections(parts | await _closing_parts(run_context, assignment, "planner", parts))


async def milestone_brief(run_context: RunContext, assignment: Assignment) -> str:
    """Returns the brief of a role that shapes a milestone or an epic: all that is settled about it so far."""

    def read(root: Path) -> BriefSections:
        papers = UnitDocuments(root, assignment.task.id)
        scope, context = papers.body("SCOPE"), papers.body("CONTEXT") or papers.body("CONTEXT-DRAFT")
        parts = {
            "Request": "" if find_section(scope, "Request") else assignment.request,
            "Project": _quoted(read_or_empty(root, ".gsd/PROJECT.md", []), _FAR),
            "Scope": _quoted(scope, _OWN + len(assignment.request)),
            "Context": _quoted(context, _OWN),
            **{kind.title(): _quoted(papers.body(kind), _NEAR) for kind in ("BRAINSTORM", "RESEARCH", "ROADMAP")},
        }
        return parts | _knowledge(run_context, root, f"{assignment.request} {scope}", context)

    state = run_context.run.state
    closing = {
        "Files": await relevant_code(run_context, assignment, subject_of(state, assignment.request)),
        _ADVICE: await advice_for(run_context, assignment.task, assignment.request, "planner"),
    }
    said = conversation_sections(state) | guidance_sections(state)
    return render_sections(await run_context.read(read) | said | closing)


async def relevant_code(run_context: RunContext, assignment: Assignment, about: str, *, code: bool = False) -> str:
    """Returns the layout and the likely files, which save a unit its first searches."""
    task, level = assignment.task, assignment.route.context
    found = await in_thread(
        find_relevant_code, run_context.repo, Path(task.place.folder), about, level=level, code=code
    )
    if found.chosen and found.chosen != task.context:
        run_context.run.emit(ev.ContextChosen(task.id, found.chosen))
    return found.text


def render_sections(parts: BriefSections) -> str:
    return "\n\n".join(f"## {title}\n{text.strip()}" for title, text in parts.items() if text.strip())


def task_sections(run_context: RunContext, assignment: Assignment, root: Path) -> BriefSections:
    """Returns what `.gsd/` says about a slice or a loose task."""
    unit, ids = assignment.task.path.root, assignment.task.path.below_root
    papers = UnitDocuments(root, unit)
    research = _quoted(papers.body("RESEARCH", *ids) or papers.body("RESEARCH"), _NEAR)
    if not ids:
        about = subject_of(run_context.run.state, assignment.request)
        known = _knowledge(run_context, root, about) | similar_run_sections(run_context, about)
        return {"Request": assignment.request, "Research": research} | known
    goal, context = papers.slice_goal(*ids) or assignment.request, papers.body("CONTEXT")
    parts = {
        _SLICE: head_and_tail(goal, _NEAR),
        "Its context": _quoted(papers.body("CONTEXT", *ids), _NEAR),
        "Its plan so far": _quoted(papers.body("PLAN", *ids), _NEAR),
        "Its milestone": _quoted(papers.body("SCOPE"), _OWN) + _quoted(context, _NEAR),
        "All the slices": head_and_tail("\n".join(f"- {entry.id}: {entry.title}" for entry in papers.slices), _FAR),
        "Built before": _latest(papers.body("SUMMARY", name) for name in papers.builds_on(*ids)[-_MOST_SUMMARIES:]),
        "Research": research or _quoted(papers.body("BRAINSTORM"), _FAR),
    }
    return parts | _knowledge(run_context, root, goal, context)


def step_sections(run_context: RunContext, assignment: Assignment, step: PlannedTask, root: Path) -> BriefSections:
    """Returns a step's plan, with what `.gsd/` says about the work around it."""
    unit, ids = assignment.task.path.root, assignment.task.path.below_root[:-1]
    papers, state = UnitDocuments(root, unit), run_context.run.state
    contexts = [papers.body("CONTEXT", *ids), papers.body("CONTEXT")] if ids else [papers.body("CONTEXT")]
    decided = "\n".join(find_section(context, r".*\bDecisions") for context in contexts).strip()
    plan = (ids and _current_text(run_context, papers.path("PLAN", *ids, step.id))) or task_text(step)
    summaries = (
        papers.body("SUMMARY", *ids, name) if ids else _submitted(run_context, assignment, name)
        for name in _builds_on(step)
    )
    parts = {
        "Your task": f"Do this task only. Other executors do the rest.\n{_quoted(_DEFAULT_FIELD.sub('', plan), _OWN)}",
        "It is part of": head_and_tail(papers.slice_goal(*ids) if ids else state.request, _OWN),
        "Its milestone's request": head_and_tail(find_section(papers.body("SCOPE"), "Request"), _NEAR),
        "The user's decisions": head_and_tail(decided, _FAR),
        "Built before": _latest(summaries),
        "Where earlier work stopped": _quoted(papers.body("CONTINUE", *ids), _FAR),
        "Research": _quoted(papers.body("RESEARCH", *ids), _NEAR),
        "Forward intelligence": _latest(papers.forward_intelligence(*ids) if ids else ()),
    }
    return parts | _knowledge(run_context, root, assignment.request, decided)


def _change_so_far(run_context: RunContext, assignment: Assignment) -> str:
    """Returns the diff of a plan's steps, for the executor that has to put it right and wrote none of it."""
    task, terms = assignment.task, review_terms(run_context.setup.contracts)
    if not (task.changes and task.changes.files):
        return ""
    return diff_for_review(run_context.repo.git, task.place.base, task.changes.tree, terms)


def _current_text(run_context: RunContext, path: str) -> str:
    """Returns a `.gsd/` file as it is now. The run's view of the whole folder is only renewed between slices."""
    current, record = read_or_empty(run_context.repo.root, path, []), run_context.run.state.records.get(path)
    return record.onto(current) if record else current


def _builds_on(step: PlannedTask) -> list[str]:
    """Returns the steps whose summaries this one is shown.

    A plan that does not say is carried out in order, so there it is the task before.
    """
    if step.depends or step.writes:
        return step.depends[-_MOST_SUMMARIES:]
    number = step.id[1:]
    return [f"T{int(number) - 1:02}"] if number.isdigit() else []


def _submitted(run_context: RunContext, assignment: Assignment, name: str) -> str:
    unit = run_context.run.state.units.get(f"{assignment.task.parent}/{name}")
    return f"{name}: {unit.result.get('summary', '')}" if unit and unit.result else ""


def _latest(texts: Iterable[str]) -> str:
    return "".join([_quoted(text, _FAR) for text in texts if text][-_MOST_SUMMARIES:])


def _quoted(text: str, limit: int) -> str:
    """Wraps a document in tags, so that its own headings do not read as the brief's."""
    has_content = any(line.strip() and not line.startswith("#") for line in text.splitlines())
    return f"<document>\n{head_and_tail(text.strip(), limit)}\n</document>\n" if has_content else ""


def _knowledge(run_context: RunContext, root: Path, about: str, known: str = "") -> BriefSections:
    return {"Decided earlier": decisions_for_prompt(root, about, known)} | memory_sections(run_context, root, about)


async def _closing_parts(
    run_context: RunContext, assignment: Assignment, reader: Literal["planner", "executor"], opening: BriefSections
) -> BriefSections:
    state = run_context.run.state
    subject = subject_of(state, assignment.request)
    places = [finding.where for finding in assignment.task.findings if finding.status in ("conceded", "disputed")]
    places += assignment.planned.writes if assignment.planned else ()
    # The executor of a finished plan is there for the latest words, so they choose its files.
    latest = state.guidance[-1:] if assignment.task.plan and not places else []
    about = "\n".join([*latest, subject, *places] if latest else [subject, opening.get(_SLICE, ""), *places])
    files, advice = (
        await relevant_code(run_context, assignment, about, code=True),
        await advice_for(run_context, assignment.task, subject, reader),
    )
    earlier = conversation_sections(state)
    return earlier | guidance_sections(state) | {"Checks": _checks(assignment, reader), "Files": files, _ADVICE: advice}


def _checks(assignment: Assignment, reader: str) -> str:
    listed = head_and_tail("\n".join(map(_describe, assignment.task.checks)), _NEAR)
    if "gate" not in assignment.stages:
        return f"In this task nothing is run for you after you submit, so run what you need yourself.\n{listed}"
    if not listed and reader == "planner":
        return (
            "None were found. Plan tests that need nothing installed, such as `python3 -m unittest` or `node --test`."
        )
    return listed or "None were found. Try the change yourself if you can."


def _describe(check: Check) -> str:
    where = f" in {check.folder}/" if check.folder else ""
    return f"- `{check.command}`{where} {'must pass' if check.required else 'must show no new failure'}"
