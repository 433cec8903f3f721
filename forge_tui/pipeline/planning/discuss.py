"""The planning step that asks the person a few questions.

Answers become decisions, and unanswered questions become open risks.
"""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path

from forge_tui.agent.results import ClarifyingQuestion, Questions
from forge_tui.base.text import printable
from forge_tui.gsd.ids import format_timestamp
from forge_tui.gsd.markdown.writing import append_to_section, bullets, escape_inline, render_document
from forge_tui.gsd.stores.decisions import Decision
from forge_tui.gsd.stores.files import editable_text
from forge_tui.gsd.stores.records import decision_record
from forge_tui.gsd.tree.unit_documents import UnitDocuments
from forge_tui.journal import events as ev
from forge_tui.journal import keys
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.questions import Query
from forge_tui.journal.state import TaskState
from forge_tui.pipeline.context import RunContext
from forge_tui.pipeline.drafts import has_document
from forge_tui.pipeline.prompts.briefs import milestone_brief, render_sections
from forge_tui.pipeline.prompts.hand_offs import TaskDiscussion
from forge_tui.pipeline.roles import RoleRunner

_MOST_QUESTIONS = 5
Answers = Sequence[tuple[ClarifyingQuestion, str | None]]  # None where nobody was there to ask.


async def run(roles: RoleRunner) -> None:
    """Asks about the milestone, or about the slice of it that the run names, and records the decisions."""
    is_asked_for = roles.run.state.kind == "discuss"
    if not is_asked_for and (
        roles.run_context.setup.prefs.phases.skip_discuss
        or await has_document(roles.run_context, roles.task, "CONTEXT")
    ):
        return
    slice_id = roles.run.state.options.slice or ""

    async def brief() -> str:
        whole = await milestone_brief(roles.run_context, roles.assignment)
        if not slice_id:
            return whole
        return f"{whole}\n\n{await roles.run_context.read(partial(_slice_brief, roles.task, slice_id))}"

    answers = await _interview(roles, brief)
    if is_asked_for and not answers:
        roles.run.emit(ev.Noticed(f"Nothing about {slice_id or roles.task.id} needs a decision from you."))
    await record_answers(roles.run_context, roles.task, keys.DISCUSSION, answers, slice_id)


async def discuss_task(roles: RoleRunner) -> None:
    """Asks about a loose task before it begins. The answers stay in the journal, and every later unit is told them."""
    answers = await _interview(roles, partial(milestone_brief, roles.run_context, roles.assignment))
    if not answers:
        roles.run.notice_once("Nothing about this task needs a decision from you.")
    _note_risks(roles.run, answers)
    decided = [f"{asked.question} The user answered: {answer}" for asked, answer in answers if answer]
    if not roles.memo.has(keys.approved(keys.DISCUSSION)):
        roles.memo.put(keys.approved(keys.DISCUSSION), TaskDiscussion(decided))


def _slice_brief(milestone: TaskState, slice_id: str, root: Path) -> str:
    documents = UnitDocuments(root, milestone.id)
    return render_sections(
        {
            "Ask only about this slice": documents.slice_goal(slice_id) or slice_id,
            "Settled about it already": documents.body("CONTEXT", slice_id),
        }
    )


async def _interview(roles: RoleRunner, brief: Callable[[], Awaitable[str]]) -> Answers:
    roles.enter("discuss")
    found = await roles.consult(keys.DISCUSSION, "interviewer", Questions, brief)
    questions = [question for question in found.questions if escape_inline(question.question)][:_MOST_QUESTIONS]
    return [
        (question, await _ask(roles.run, roles.task, number, question)) for number, question in enumerate(questions)
    ]


async def record_answers(
    run_context: RunContext, task: TaskState, key: str, answers: Answers, slice_id: str = ""
) -> None:
    """Records the answers as decisions, and notes each question that nobody answered as an open risk."""
    _note_risks(run_context.run, answers)
    await run_context.record(task, key, partial(_records, task, slice_id, answers))


def _note_risks(run: LiveRun, answers: Answers) -> None:
    for question, answer in answers:
        if answer is None:
            run.note_risk(_assumption(question))


async def _ask(run: LiveRun, task: TaskState, number: int, question: ClarifyingQuestion) -> str | None:
    """Returns the person's answer, or None if nobody is there to ask."""
    question_id = keys.of_task(task.id, keys.discussion_question(number))
    if question_id not in run.state.answers and not run.decider.asks_person("open_question"):
        return None
    options = [option for option in map(escape_inline, question.options) if option]
    answer = await run.ask(Query(printable(question.question), options, id=question_id))
    return escape_inline(answer.text)


def _records(task: TaskState, slice_id: str, answers: Answers, root: Path) -> dict[str, str]:
    """Returns the CONTEXT document and the decisions.

    CONTEXT only gains lines. Even with none it is written, since it shows that the discussion has been held.
    """
    name, documents = task.id, UnitDocuments(root, task.id)
    ids = [slice_id] if slice_id else []
    path, scope = documents.path("CONTEXT", *ids), "/".join([name, *ids])
    entry = documents.slice(slice_id) if slice_id else None
    title = f"{slice_id or name}: {entry.title if entry else task.title} — Context"
    decided = [(escape_inline(asked.question), answer) for asked, answer in answers if answer]
    before = editable_text(root, path)
    text = before or documents.text("CONTEXT-DRAFT", *ids) or render_document(title, {})
    for heading, items in {
        "Decisions": [f"{question} → {answer}" for question, answer in decided],
        "Agent's Discretion": [asked.question for asked, answer in answers if answer == ""],
        "Open Questions": [_assumption(asked) for asked, answer in answers if answer is None],
    }.items():
        text = append_to_section(text, heading, bullets(items))
    rows = [
        Decision(format_timestamp()[:10], scope, question, answer, "The user's answer.", "yes")
        for question, answer in decided
    ]
    return ({path: text} if text != before else {}) | decision_record(root, name, rows)


def _assumption(question: ClarifyingQuestion) -> str:
    assumed = f" Assumed: {escape_inline(question.options[0])}" if question.options else ""
    return f"{escape_inline(question.question)} Nobody was there to answer.{assumed}"
