"""The handler of every command that starts or resumes a run, such as `run`, `ask` and `auto`."""

from pathlib import Path

from forge_tui.base.display.styled_lines import paragraph
from forge_tui.base.git import find_repo
from forge_tui.commands.orders import order_for
from forge_tui.commands.spec import Command, CommandReport
from forge_tui.journal.orders import ResumeRun
from forge_tui.journal.state import RunState
from forge_tui.journal.store import RunStore
from forge_tui.present.result import closing_lines, exit_code, last_answer, result_json


def start(
    command: Command, folder: Path, *, events: bool = False, format: str | None = None, **arguments: object
) -> CommandReport:
    order = order_for(command, arguments, folder)
    if isinstance(order, str):
        return CommandReport(paragraph(order), {"message": order})
    if command.name == "resume" and isinstance(order, ResumeRun):
        state = RunStore(find_repo(folder)).load(order.run_id)
        # A finished run only gives its result again. The engine refuses one that was discarded.
        if state.status == "completed" and not state.discarded and order.options.ship != "pr":
            return run_report(state, format)
    # The engine is most of the product, and the answers above need none of it.
    from forge_tui.cli.foreground import has_terminal, run_in_foreground
    from forge_tui.plain.questions import ask_person

    person = ask_person if has_terminal() and not events else None
    return run_report(run_in_foreground(folder, order, person, events=events), format)


def run_report(state: RunState, format: str | None = None) -> CommandReport:
    if state.kind == "review" and state.status == "completed":
        from forge_tui.cli.review import review_report  # It loads the gate.

        return review_report(find_repo(Path(state.root)), state, format)
    lines = paragraph(last_answer(state)) if state.is_talk else [[], *closing_lines(state)]
    return CommandReport(lines, result_json(state), exit_code(state))
