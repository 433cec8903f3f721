"""What a fresh unit is told of all that the person has said: before the request, and since."""

from msgspec import Struct, convert

from forge_tui.base.text import head_and_tail
from forge_tui.journal import keys
from forge_tui.journal.conversation import answers_to_agents
from forge_tui.journal.state import RunState

_ANSWER_CHARACTERS = 8000
_ONLY_BACKGROUND = "This is background, for words such as “that” and “the same”. Do only what is asked for now."


class TaskDiscussion(Struct):
    """What the person decided when a loose task was discussed."""

    answers: list[str] = []


def conversation_sections(state: RunState) -> dict[str, str]:
    """Returns the section on the turns before this request, or nothing if it is the first."""
    if not state.earlier:
        return {}
    turns = [f"<user>\n{turn.said}\n</user>\n<reply>\n{turn.reply}\n</reply>" for turn in state.earlier]
    understood = [f"The present request was understood as: {state.subject}"] if state.subject != state.request else []
    return {"Earlier in this conversation": "\n".join([_ONLY_BACKGROUND, *turns, *understood])}


def guidance_sections(state: RunState) -> dict[str, str]:
    """Returns what the person has said since the request, without the steers that the loop has yet to deliver."""
    concluded = state.conclusions.get(keys.of_task(keys.DISCUSSION, keys.approved(keys.DISCUSSION)), {})
    discussed = convert(concluded, TaskDiscussion).answers
    answers = "\n".join(f"- {answer}" for answer in (*discussed, *answers_to_agents(state)))
    return {
        **later_words_section(state.guidance[: len(state.guidance) - len(state.steers)]),
        "The user's answers": head_and_tail(answers, _ANSWER_CHARACTERS),
    }


def later_words_section(guidance: list[str]) -> dict[str, str]:
    heading = "The user also said, which overrules the request, plans and earlier decisions on that point"
    return {heading: "\n\n".join(guidance)}


def subject_of(state: RunState, request: str) -> str:
    """Returns the request with what it was understood as, since words such as "do that" say nothing alone."""
    if request != state.request or state.subject == state.request:
        return request
    return f"{request}\n\nUnderstood as: {state.subject}"
