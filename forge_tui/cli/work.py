"""The commands that call a model."""

from pathlib import Path

from msgspec import structs

from forge_tui.base.git import find_repo
from forge_tui.base.lines import paragraph
from forge_tui.cli.foreground import drive, has_terminal
from forge_tui.commands.orders import run_options
from forge_tui.commands.spec import Report
from forge_tui.plain.asking import ask_person
from forge_tui.runs.orders import Order, ResumeRun, StartRun
from forge_tui.runs.result import closing_lines, exit_code, last_answer, result_of
from forge_tui.runs.state import RunState
from forge_tui.runs.store import RunStore


def run(folder: Path, request: str, **arguments: object) -> Report:
    return _carry_out(folder, StartRun("task", request, run_options(arguments)))


def task(folder: Path, request: str, **arguments: object) -> Report:
    names_item = len(request.split()) == 1 and request.upper().startswith("I-")
    options = structs.replace(run_options(arguments), item=request if names_item else None)
    return _carry_out(folder, StartRun("task", request, options))


def chat(folder: Path, prompt: str, **arguments: object) -> Report:
    return _carry_out(folder, StartRun("chat", prompt, run_options(arguments)))


def ask(folder: Path, question: str, **arguments: object) -> Report:
    return _carry_out(folder, StartRun("ask", question, run_options(arguments)))


def resume(folder: Path, run: str | None, **arguments: object) -> Report:
    """A run that is finished only gives its result again."""
    store = RunStore(find_repo(folder))
    state = store.load(store.find(run))
    if state.status == "completed":
        return report_on(state)
    return _carry_out(folder, ResumeRun(state.id, options=run_options(arguments)))


def report_on(state: RunState) -> Report:
    lines = [[], *closing_lines(state)] if state.kind == "task" else paragraph(last_answer(state))
    return Report(lines, result_of(state), exit_code(state))


def _carry_out(folder: Path, order: Order) -> Report:
    return report_on(drive(folder, order, ask_person if has_terminal() else None))
