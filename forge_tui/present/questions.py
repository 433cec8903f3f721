"""A run's questions in words, and the answers that each one takes."""

from pathlib import Path

from forge_tui.base.display.styled_lines import Line, Span, paragraph
from forge_tui.base.git import Git
from forge_tui.base.text import escape_controls, head_and_tail, one_line, printable
from forge_tui.journal.questions import Approval, Choice, Preview, Proposal, Query, Question, ShipOffer, TrustRequest
from forge_tui.journal.state import RunState
from forge_tui.present.preview import preview_note
from forge_tui.present.transcript import diff_lines
from forge_tui.present.wording import always_allow_text, approval_title, records_note

PROMISES_TITLE = "What it should do (try it with !COMMAND)"
_DIFF_CHARACTERS = 20_000


def question_lines(question: Question, state: RunState) -> list[Line]:
    """Returns a question as plain lines. For a ship offer it runs git, so call it from a thread."""
    match question:
        case Approval():
            always = f"always {always_allow_text(question)}" if question.rules else ""
            lines = [[Span(f"{approval_title(question)} ", "title"), Span(escape_controls(question.reason), "warn")]]
            for name, value in question.arguments.items():
                lines += paragraph(escape_controls(f"{name}: {value}"), "plain", "  ")
            lines += paragraph(f"in {question.folder}", "muted", "  ") + diff_lines(
                escape_controls(question.diff), "  "
            )
            return lines + paragraph(escape_controls(always), "muted", "  ")
        case Query():
            options = "\n".join(f"{number}. {option}" for number, option in enumerate(question.options, 1))
            return paragraph(question.text, "title") + paragraph(options, "plain", "  ")
        case TrustRequest():
            return paragraph("Trust this repository's configuration?", "title") + paragraph(
                "\n".join(question.items), "warn", "  "
            )
        case ShipOffer():
            task = state.tasks[question.task]
            diff = Git(Path(state.root)).text("diff-tree", "-p", "-M", task.place.base, task.gates[-1].tree)
            shown = diff_lines(head_and_tail(printable(diff), _DIFF_CHARACTERS), "  ")
            notes = [*paragraph(records_note(task, Path(state.root)), "muted"), *paragraph(question.note, "warn")]
            if question.promises:
                promises = "\n".join(f"- {one_line(promise, 600)}" for promise in question.promises)
                notes += [*paragraph(PROMISES_TITLE, "title"), *paragraph(promises, "plain", "  ")]
            return [*shown, *notes, *_preview_lines(question), *paragraph(ship_heading(question, state), "title")]
        case Proposal():
            return [
                *paragraph(question.document),
                [],
                *paragraph(question.note, "warn"),
                *_preview_lines(question),
                [Span(question.title, "title")],
            ]


def ship_heading(offer: ShipOffer, state: RunState) -> str:
    subject = offer.message.partition("\n")[0]
    return f"Ship “{subject}” to {state.tasks[offer.task].place.target or 'a branch'}?"


def choices_of(question: Question) -> list[Choice]:
    """Returns the answers that a question takes, in every front end. The first one says yes."""
    match question:
        case Approval():
            choices: list[Choice] = ["approve"]
            if question.rules:
                choices.append("always")
            if isinstance(question.arguments.get("command"), str):
                choices.append("edit")
            return [*choices, "reject"]
        case Query():
            return ["reply"]
        case TrustRequest():
            return ["approve", "reject"]
        case ShipOffer():
            return [*question.choices, "edit_message", *_trying(question), "revise"]
        case Proposal():
            return ["approve", "edit", "reject"] if question.editable else ["approve", *_trying(question), "reject"]


def preview_in(question: Question | None) -> Preview | None:
    """Returns where the result that the question is about can be tried."""
    return question.preview if isinstance(question, ShipOffer | Proposal) else None


def _trying(question: ShipOffer | Proposal) -> list[Choice]:
    return ["try"] if question.preview and question.preview.command else []


def _preview_lines(question: ShipOffer | Proposal) -> list[Line]:
    preview = question.preview
    return paragraph(preview_note(preview), "muted") if preview and preview.command else []
