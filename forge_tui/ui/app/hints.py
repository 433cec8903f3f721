"""What the prompt's title and the key hints say, which is what the next key will do."""

from typing import TYPE_CHECKING

from forge_tui.commands.prompt_intent import prompt_intent_of, resume_action
from forge_tui.ui.app.question_presenter import QuestionPresenter
from forge_tui.ui.bars.base import Hint
from forge_tui.ui.help import cockpit_commands
from forge_tui.ui.keys import label
from forge_tui.ui.panes.layout import PaneLayout
from forge_tui.ui.prompt.field import Prompt, is_command
from forge_tui.ui.state.session import CockpitSession

if TYPE_CHECKING:
    from forge_tui.ui.bars.timeline import Timeline


def label_prompt(prompt: Prompt, session: CockpitSession, has_edits: bool, from_head: bool) -> None:
    intent, text = prompt_intent_of(session, has_edits and not from_head), prompt.text
    if is_command(text):
        named = [
            one for one in cockpit_commands() if f"/{one.name}".startswith(text) or text.startswith(f"/{one.name} ")
        ]
        prompt.label("Command", named[0].help if len(named) == 1 else "")
    elif session.is_replaying:
        intent = intent._replace(example="What should go differently from here?")
        prompt.label("Rewind to here", "previewed first; this run stays as it is")
    elif prompt.holding and text.strip():
        prompt.label("Draft", "a question is waiting; Enter shows it")
    elif prompt.holding:
        prompt.label("A question is waiting", "Enter shows it")
    elif intent.starts_task and has_edits:
        now, other = ("from HEAD", "with your edits") if from_head else ("from your uncommitted edits", "from HEAD")
        prompt.label(intent.label, f"{now} · {label('app.start')} {other}")
    else:
        prompt.label(intent.label)
    prompt.placeholder = "" if prompt.holding else intent.example


def _what_escape_does(session: CockpitSession) -> str:
    if session.is_replaying:
        return "timeline"
    if session.scope:
        return "all tasks"
    return "stop" if session.is_live else ""


def hints_for(
    session: CockpitSession, panes: PaneLayout, questions: QuestionPresenter, timeline: "Timeline | None"
) -> list[Hint]:
    if questions.is_shown:
        return []  # The dialog names its own keys.
    if name := panes.current:
        return [*panes.views[name].HINTS, ("app.back", "back")]
    if timeline and timeline.has_focus:
        return list(timeline.HINTS)
    if questions.is_pressing and questions.waits_for_pane:
        return [("app.next", "answer the question"), ("app.back", "close it and go back to the question")]
    if questions.is_pressing:
        return [("app.next", "answer the question"), ("app.back", "put it aside"), ("prompt.new_line", "new line")]
    backs_out = "close" if questions.waits_for_pane else _what_escape_does(session)
    hints = {
        ("app.go_on", "back to the question"): questions.has_question,
        ("app.back", backs_out): backs_out,
        ("app.next", "panes"): True,
        ("app.switch", "other run"): session.others_live,
        ("app.runs", "runs"): True,
        ("app.discard", "discard"): not session.is_live and not session.is_replaying and resume_action(session.state),
        ("app.timeline", "timeline"): session.state and not session.is_live,
        ("prompt.new_line", "new line"): True,
        ("app.unfold", "unfold"): session.state,
        ("app.quit", "quit"): True,
    }
    return [hint for hint, applies in hints.items() if applies]
