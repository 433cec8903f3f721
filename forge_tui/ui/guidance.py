"""What the prompt's title and the key hints say, which is what the next key will do."""

from typing import TYPE_CHECKING

from forge_tui.commands.intent import intent_of_words, way_to_resume
from forge_tui.ui.bars import Hint
from forge_tui.ui.centre import Centre
from forge_tui.ui.help import offered
from forge_tui.ui.keys import label
from forge_tui.ui.prompt import Prompt, is_command
from forge_tui.ui.session import Session

if TYPE_CHECKING:
    from forge_tui.ui.timeline import Timeline


def label_prompt(prompt: Prompt, session: Session, has_edits: bool, from_head: bool) -> None:
    intent, text = intent_of_words(session, has_edits and not from_head), prompt.text
    if is_command(text):
        named = [one for one in offered() if f"/{one.name}".startswith(text) or text.startswith(f"/{one.name} ")]
        prompt.label("Command", named[0].help if len(named) == 1 else "")
    elif session.is_replaying:
        intent = intent._replace(example="What should go differently from here?")
        prompt.label("Rewind to here", "previewed first; this run stays as it is")
    elif prompt.holding:
        prompt.label("Draft", "kept until you have answered")
    elif intent.starts_task and has_edits:
        now, other = ("from HEAD", "with your edits") if from_head else ("from your uncommitted edits", "from HEAD")
        prompt.label(intent.label, f"{now} · {label('app.start')} {other}")
    else:
        prompt.label(intent.label)
    prompt.placeholder = "" if prompt.holding else intent.example


def hints_for(session: Session, centre: Centre, timeline: "Timeline | None") -> list[Hint]:
    deck, card = centre.deck, centre.card
    if card and card.has_focus_within:
        return card.hints
    if name := deck.current:
        return [*deck.views[name].HINTS, ("app.back", "back")]
    if timeline and timeline.has_focus:
        return list(timeline.HINTS)
    if card:
        return [("app.next", "answer"), ("app.page_up app.page_down", "scroll"), ("app.back", "put aside")]
    backs_out = "timeline" if session.is_replaying else "all tasks" if session.scope else "stop" * session.is_live
    hints = {
        ("app.go_on", "back to the question"): centre.has_card_aside,
        ("app.back", backs_out): backs_out,
        ("app.next", "panes"): True,
        ("app.switch", "other run"): session.others_live,
        ("app.runs", "runs"): True,
        ("app.discard", "discard"): not session.is_live and not session.is_replaying and way_to_resume(session.state),
        ("app.timeline", "timeline"): session.state and not session.is_live,
        ("prompt.new_line", "new line"): True,
        ("app.unfold", "unfold"): session.state,
        ("app.quit", "quit"): True,
    }
    return [hint for hint, applies in hints.items() if applies]
