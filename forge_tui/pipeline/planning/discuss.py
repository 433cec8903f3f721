"""A few questions for the person. Answers become decisions, and questions that nobody can answer become open risks."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from forge_tui.agent.results.questions import ClarifyingQuestion
from forge_tui.agent.results.questions import Result as Questions
from forge_tui.base.text import printable
from forge_tui.gsd.ids import format_timestamp
from forge_tui.gsd.markdown.writing import append_to_section, bullets, escape_inline, render_document
from forge_tui.gsd.stores.decisions import Decision
from forge_tui.gsd.stores.files import editable_text
from forge_tui.gsd.stores.records import decision_record
from forge_tui.gsd.tree.unit_documents import UnitDocuments
from forge_tui.journal import events as ev
from forge_tui.journal.questions import Query
from forge_tui.pipeline.drafts import has_document
from forge_tui.pipeline.prompts.briefs import milestone_brief
from forge_tui.pipeline.roles import RoleRunner

_MOST_QUESTIONS = 5
Answers = Sequence[tuple[ClarifyingQuestion, str | None]]  # None where nobody was there to ask.


async def run(desk: RoleRunner) -> None:
    is_asked_for = desk.run.state.kind == "discuss"
    if not is_asked_for and (desk.setup.prefs.phases.skip_discuss or await has_document(desk, "CONTEXT")):
        return
    desk.enter("discuss")
    found = await desk.consult("discuss", "interviewer", Questions, partial(milestone_brief, desk))
    questions = [question for question in found.questions if escape_inline(question.question)][:_MOST_QUESTIONS]
    answers = [(question, await _ask(desk, number, question)) for number, question in enumerate(questions)]
    if is_asked_for and not answers:
        desk.run.emit(ev.Noticed(f"Nothing about {desk.task.id} needs a decision from you."))
    await record_answers(desk, "discuss", answers)


async def record_answers(desk: RoleRunner, key: str, answers: Answers) -> None:
    for question, answer in answers:
        if answer is None:
            desk.run.note_risk(_assumption(question))
    await desk.record(key, partial(_records, desk, answers))


async def _ask(desk: RoleRunner, number: int, question: ClarifyingQuestion) -> str | None:
    state = desk.run.state
    query = Query(
        printable(question.question),
        [*filter(None, map(escape_inline, question.options))],
        id=f"{desk.task.id}:discuss {number}",
    )
    goes_on_alone = state.options.headless or (state.settings.approve == "all" and not desk.run.attended)
    return None if goes_on_alone and query.id not in state.answers else escape_inline((await desk.run.ask(query)).text)


def _records(desk: RoleRunner, answers: Answers, root: Path) -> dict[str, str]:
    """CONTEXT only gains lines. Even with none it is written, since it shows that the discussion has been held."""
    name, papers = desk.task.id, UnitDocuments(root, desk.task.id)
    path, decided = (
        papers.path("CONTEXT"),
        [(escape_inline(asked.question), answer) for asked, answer in answers if answer],
    )
    before = editable_text(root, path)
    text = before or papers.text("CONTEXT-DRAFT") or render_document(f"{name}: {desk.task.title} — Context", {})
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
