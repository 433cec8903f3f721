"""The planning step that asks the person a few questions.

Answers become decisions, and unanswered questions become open risks.
"""

from collections.abc import Sequence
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
from forge_tui.pipeline.prompts.briefs import milestone_brief
from forge_tui.pipeline.roles import RoleRunner

_MOST_QUESTIONS = 5
Answers = Sequence[tuple[ClarifyingQuestion, str | None]]  # None where nobody was there to ask.


async def run(roles: RoleRunner) -> None:
    is_asked_for = roles.run.state.kind == "discuss"
    if not is_asked_for and (
        roles.run_context.setup.prefs.phases.skip_discuss
        or await has_document(roles.run_context, roles.task, "CONTEXT")
    ):
        return
    roles.enter("discuss")
    found = await roles.consult(
        keys.DISCUSSION, "interviewer", Questions, partial(milestone_brief, roles.run_context, roles.assignment)
    )
    questions = [question for question in found.questions if escape_inline(question.question)][:_MOST_QUESTIONS]
    answers = [
        (question, await _ask(roles.run, roles.task, number, question)) for number, question in enumerate(questions)
    ]
    if is_asked_for and not answers:
        roles.run.emit(ev.Noticed(f"Nothing about {roles.task.id} needs a decision from you."))
    await record_answers(roles.run_context, roles.task, keys.DISCUSSION, answers)


async def record_answers(run_context: RunContext, task: TaskState, key: str, answers: Answers) -> None:
    """Records the answers as decisions, and notes each question that nobody answered as an open risk."""
    for question, answer in answers:
        if answer is None:
            run_context.run.note_risk(_assumption(question))
    await run_context.record(task, key, partial(_records, task, answers))


async def _ask(run: LiveRun, task: TaskState, number: int, question: ClarifyingQuestion) -> str | None:
    """Returns the person's answer, or None if nobody is there to ask."""
    question_id = keys.of_task(task.id, keys.discussion_question(number))
    if question_id not in run.state.answers and not run.decider.asks_person("open_question"):
        return None
    options = [option for option in map(escape_inline, question.options) if option]
    answer = await run.ask(Query(printable(question.question), options, id=question_id))
    return escape_inline(answer.text)


def _records(task: TaskState, answers: Answers, root: Path) -> dict[str, str]:
    """Returns the CONTEXT document and the decisions.

    CONTEXT only gains lines. Even with none it is written, since it shows that the discussion has been held.
    """
    name, documents = task.id, UnitDocuments(root, task.id)
    path = documents.path("CONTEXT")
    decided = [(escape_inline(asked.question), answer) for asked, answer in answers if answer]
    before = editable_text(root, path)
    text = before or documents.text("CONTEXT-DRAFT") or render_document(f"{name}: {task.title} — Context", {})
    for heading, items in {
        "Decisions": [f"{question} → {answer}" for question, answer in decided],
        "Agent's Discretion": [asked.question for asked, answer in answers if answer == ""],
        "Open Questions": [_assumption(asked) for asked, answer in answers if answer is None],
    }.items():
        text = append_to_section(text, heading, bullets(items))
    rows = [
        Decision(format_timestamp()[:10], name, question, answer, "The user's answer.", "yes")
        for question, answer in decided
    ]
    return ({path: text} if text != before else {}) | decision_record(root, name, rows)


def _assumption(question: ClarifyingQuestion) -> str:
    assumed = f" Assumed: {escape_inline(question.options[0])}" if question.options else ""
    return f"{escape_inline(question.question)} Nobody was there to answer.{assumed}"
