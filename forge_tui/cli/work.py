"""The commands that call a model."""

from pathlib import Path

from forge_tui.base.git import find_repo
from forge_tui.base.lines import paragraph
from forge_tui.commands.orders import order_for
from forge_tui.commands.spec import Command, Report
from forge_tui.runs.orders import ResumeRun
from forge_tui.runs.result import closing_lines, exit_code, last_answer, result_of
from forge_tui.runs.state import RunState
from forge_tui.runs.store import RunStore


def start(command: Command, folder: Path, *, events: bool = False, **arguments: object) -> Report:
    order = order_for(command, arguments, folder)
    if isinstance(order, str):
        return Report(paragraph(order), {"message": order})
    if command.name == "resume" and isinstance(order, ResumeRun):
        state = RunStore(find_repo(folder)).load(order.run_id)
        # A finished run only gives its result again. The engine refuses one that was discarded.
        if state.status == "completed" and not state.discarded and order.options.ship != "pr":
            return report_on(state)
    # The engine is most of the product, and the answers above need none of it.
    from forge_tui.cli.foreground import drive, has_terminal
    from forge_tui.plain.asking import ask_person

    return report_on(drive(folder, order, ask_person if has_terminal() and not events else None, events=events))


def report_on(state: RunState) -> Report:
    lines = paragraph(last_answer(state)) if state.is_talk else [[], *closing_lines(state)]
    return Report(lines, result_of(state), exit_code(state))
