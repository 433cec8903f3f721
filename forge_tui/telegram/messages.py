"""The text of the messages that the chat is sent."""

from forge_tui.base.display.styled_lines import Line, paragraph, plain_text
from forge_tui.base.text import head_and_tail, one_line
from forge_tui.journal.questions import Approval, Choice, Query, Question, ShipOffer, TrustRequest
from forge_tui.journal.state import RunState
from forge_tui.present.questions import choices_of, question_lines, ship_heading
from forge_tui.present.result import closing_lines
from forge_tui.present.wording import cost_text, evidence_lines

HELP = """Send a request, and a run makes the change.
/status shows what is going.
/route ROUTE gives the run another route.
/stop stops it, and keeps its work.
/resume carries it on.
With several runs, add the name in brackets, as in /stop 3fa9."""
_LONGEST_QUESTION = 16_000
_LONGEST_REPORT_LINE = 400  # Five of them fit in one message.
_NOT_A_BUTTON = ("edit", "edit_message", "reply", "revise", "try")  # These need words, or the machine itself.


def run_name(state: RunState) -> str:
    return f"[{state.id[-4:]}]"


def status_message(state: RunState) -> str:
    stage = state.task.stage if state.task and state.status == "running" else ""
    route = state.route.route if state.route else ""
    facts = ["waiting for you" if state.questions else state.status, stage, route, cost_text(state)]
    return f"{run_name(state)} {one_line(state.request, 80)}\n{' · '.join(filter(None, facts))}"


def route_note(state: RunState) -> str:
    assert state.route
    reason = one_line(state.route.reason, 400)
    because = f": {reason}" if reason else ""
    return f"{run_name(state)} {one_line(state.request, 80)}\nRoute {state.route.route}{because}"


def report_message(state: RunState) -> str:
    """Returns a run's five closing lines. The last also says why the run halted, if it did."""
    rows = [(label.text.strip(), plain_text([spans])) for label, *spans in closing_lines(state)]
    if state.message:
        rows[-1] = (rows[-1][0], f"{one_line(state.message, 200)} {rows[-1][1]}")
    return f"{run_name(state)} " + "\n".join(one_line(f"{label}: {text}", _LONGEST_REPORT_LINE) for label, text in rows)


def question_message(question: Question, state: RunState) -> tuple[str, list[Choice]]:
    """Returns a question's text, and the choices that get a button. What is cut cannot be approved here."""
    lines = _offer_lines(question, state) if isinstance(question, ShipOffer) else question_lines(question, state)
    text, choices = plain_text(lines), [choice for choice in choices_of(question) if choice not in _NOT_A_BUTTON]
    if len(text) > _LONGEST_QUESTION:
        text = f"{head_and_tail(text, 1500)}\n\nThis is too long to show whole. See it with `forge-tui --continue`."
        choices = [choice for choice in choices if choice in ("reject", "branch")]
    hints: dict[type, str] = {
        Query: "Reply to this message to answer.",
        ShipOffer: "Reply to this message to ask for a change.",
        Approval: "Reply to this message to reject it with a reason.",
        TrustRequest: "",
    }
    return f"{run_name(state)} {text}\n\n{hints.get(type(question), hints[Approval])}".rstrip(), choices


def _offer_lines(offer: ShipOffer, state: RunState) -> list[Line]:
    """Returns a ship offer without its diff. It has the evidence, since to merge is to accept changed tests."""
    task = state.tasks[offer.task]
    heading = ship_heading(offer, state)
    summary = paragraph("\n".join(report_message(state).removeprefix(f"{run_name(state)} ").split("\n")[:3]))
    return [*paragraph(heading), *summary, *evidence_lines(task.gates[-1]), *paragraph(offer.note)]
