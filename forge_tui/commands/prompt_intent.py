"""What Enter and Ctrl+G will do. The label on screen and the order that is sent come from the same place."""

from collections.abc import Callable
from typing import NamedTuple

from forge_tui.client.session import RunSession
from forge_tui.journal.events import Options
from forge_tui.journal.orders import GiveAnswer, Order, ResumeRun, StartRun, Steer
from forge_tui.journal.questions import Answer, Proposal, Query, ShipOffer
from forge_tui.journal.state import RunState


class PromptIntent(NamedTuple):
    """What the prompt's words will do: its label, its placeholder, and the order that they become."""

    label: str
    example: str
    order: Callable[[str], Order]
    starts_task: bool = False


def prompt_intent_of(session: RunSession, from_edits: bool) -> PromptIntent:
    state = session.state
    question = state.question if state else None
    match question:
        case Query():
            return PromptIntent("Answer the question", "", lambda text: GiveAnswer(question.id, Answer("reply", text)))
        case ShipOffer() if state and state.kind == "task" and not state.stack:
            example = "What should be different?"
            return PromptIntent(
                "Revise the change", example, lambda text: GiveAnswer(question.id, Answer("revise", text))
            )
        case Proposal(queued=False):
            example = "What should be different?"
            return PromptIntent(
                "Reject with a reason", example, lambda text: GiveAnswer(question.id, Answer("reject", text))
            )
    if session.is_live:
        return PromptIntent("Steer the run", "The agent reads this before its next step", Steer)
    options = Options(from_edits=from_edits or None, at_prompt=True)
    if state and not state.discarded and state.kind == "ask":
        options.from_edits = from_edits  # None would keep the choice that was made for an earlier turn.
        example = 'Ask more, or say "do that"; /new starts afresh'
        return PromptIntent("Ask a follow-up", example, lambda text: ResumeRun(state.id, text, options), True)
    if state and not state.discarded and (state.kind == "chat" or state.status != "completed"):
        label = "Continue the chat" if state.kind == "chat" else "Resume with new words"
        return PromptIntent(label, "or /new to start a task instead", lambda text: ResumeRun(state.id, text))
    return PromptIntent(
        "New task", "Ask, describe a change, or / for commands", lambda t: StartRun("task", t, options), True
    )


def resume_action(state: RunState | None) -> tuple[str, ResumeRun] | None:
    """Returns the label and the order that resume a halted run, or None if it is not halted."""
    if not state or state.status not in ("paused", "failed"):
        return None
    if state.cause == "budget_exhausted":
        raised = state.raised_budget
        return f"raise the cap to ${raised:g} and resume", ResumeRun(state.id, options=Options(budget=raised))
    return "resume", ResumeRun(state.id)
