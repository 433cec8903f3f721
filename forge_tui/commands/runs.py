"""Looking at past runs."""

import time
from pathlib import Path

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import find_repo
from forge_tui.base.lines import Line, Span, Tone, columns, paragraph
from forge_tui.base.text import one_line
from forge_tui.commands.spec import Report
from forge_tui.runs.result import closing_lines, result_of
from forge_tui.runs.state import RunState, Status
from forge_tui.runs.store import RunStore
from forge_tui.runs.transcript import entry_lines
from forge_tui.runs.wording import VERIFICATION, money

_TONES: dict[Status, Tone] = {"running": "accent", "completed": "good", "paused": "warn", "failed": "bad"}


def runs(folder: Path) -> Report:
    store = RunStore(find_repo(folder))
    rows, results = [], []
    for run_id in store.ids():
        try:
            state = store.load(run_id)
        except ForgeError as error:  # One unreadable run must not hide the rest.
            state = RunState(id=run_id, request=error.message, status="failed", cause="environment")
        rows.append(_row(state))
        results.append(result_of(state))
    empty = paragraph('No runs yet. Start one: forge-tui run "what you want changed"', "muted")
    return Report(columns(rows) or empty, {"runs": results})


def _row(state: RunState) -> Line:
    report = state.task.report if state.task else None
    return [
        Span(state.id, "accent"),
        Span(time.strftime("%b %d %H:%M", time.localtime(state.started_at)), "muted"),
        Span(state.status, _TONES[state.status]),
        VERIFICATION[report.verification] if report else Span(state.kind, "muted"),
        Span(money(state), "muted"),
        Span(one_line(state.request, 60)),
    ]


def show(folder: Path, run: str | None) -> Report:
    store = RunStore(find_repo(folder))
    state = store.load(store.find(run))
    lines = [*columns([_row(state)[:-1]]), []]
    for entry in state.entries:
        lines += entry_lines(entry, detailed=True)
    if state.damaged_lines:
        lines += paragraph(f"Damaged lines of the journal were skipped: {state.damaged_lines[:20]}", "warn")
    if state.kind == "task":
        lines += [[], *closing_lines(state)]
    return Report(lines, result_of(state))
