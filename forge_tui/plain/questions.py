"""A run's questions, put to a person in the ordinary scrollback."""

import sys
import termios
from collections.abc import Awaitable, Callable

import click

from forge_tui.base.display.styled_lines import paragraph
from forge_tui.base.threads import in_thread
from forge_tui.journal.questions import Answer, Choice, Proposal, Query, Question, ShipOffer, TrustRequest
from forge_tui.journal.state import RunState
from forge_tui.plain.dev_server import serve_until_enter
from forge_tui.plain.output import print_lines
from forge_tui.plain.typed_line import read_typed_line
from forge_tui.present.questions import choices_of, preview_in, question_lines

LineReader = Callable[[str], Awaitable[str]]
_FOLLOW_UPS: dict[Choice, str] = {"reject": "Why? (optional)", "edit": "Run instead:", "revise": "What should change?"}


async def ask_person(question: Question, state: RunState) -> Answer:
    """Prints a question and reads its answer. Enter alone decides nothing, and the end of input raises EOFError."""
    print_lines([[], *await in_thread(question_lines, question, state)], to_stderr=True)
    termios.tcflush(sys.stdin, termios.TCIFLUSH)  # What was typed before the question cannot be its answer.
    while True:
        typed = await _read_line(f"\a{prompt_for(question)}:")
        choice = choice_named(typed, question)
        answer = await answer_for(question, choice, typed, _read_line) if choice else None
        if answer:
            return answer


def prompt_for(question: Question) -> str:
    return "Your answer" if isinstance(question, Query) else " / ".join(choices_of(question))


def choice_named(typed: str, question: Question) -> Choice | None:
    """Returns the choice that was typed, whole or by its start. Any words reply to a query."""
    choices, word = choices_of(question), typed.strip().lower()
    if "approve" in choices:
        word = {"y": "approve", "yes": "approve", "n": "reject", "no": "reject"}.get(word, word)
    matches = [choice for choice in choices if word and (choice == "reply" or choice.startswith(word))]
    return matches[0] if len(matches) == 1 else None


async def answer_for(question: Question, choice: Choice, typed: str, read: LineReader) -> Answer | None:
    """Returns the answer, after asking for the words that the choice needs. It is None if none are given."""
    if isinstance(question, Query):
        numbered = {str(number): option for number, option in enumerate(question.options, 1)}
        return Answer(choice, numbered.get(typed.strip(), typed))
    preview = preview_in(question)
    if preview and choice == "try":
        await serve_until_enter(preview, read)
        return None
    if isinstance(question, Proposal) and choice == "edit":
        text = _edited(question.editable, ".yaml")
    elif isinstance(question, ShipOffer) and choice == "edit_message":
        text = _edited(question.editable_message, ".txt")
    elif choice in _FOLLOW_UPS and not isinstance(question, TrustRequest):
        text = await read(_FOLLOW_UPS[choice])
    else:
        text = ""
    return Answer(choice, text) if text or choice not in ("edit", "edit_message", "revise") else None


def _edited(text: str, extension: str) -> str:
    """Returns the text as changed in the editor. It holds up the event loop, so nothing is printed over that."""
    try:
        edited = click.edit(text, extension=extension, require_save=False) or text
    except (click.ClickException, UnicodeError) as error:
        print_lines(paragraph(f"{error} Set $EDITOR to an editor that saves UTF-8.", "bad"), to_stderr=True)
        return ""
    return "" if edited.strip() == text.strip() else edited


async def _read_line(prompt: str) -> str:
    """Prints the prompt and returns the answer. The end of input raises EOFError."""
    print(prompt, end=" ", file=sys.stderr, flush=True)
    if line := await read_typed_line():
        return line.strip()
    raise EOFError
