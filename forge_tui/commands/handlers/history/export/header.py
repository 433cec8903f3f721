"""What heads a run's document, in any format."""

import time

from forge_tui.base.display.styled_lines import Span
from forge_tui.base.text import count, one_line
from forge_tui.commands.handlers.history.runs import format_duration
from forge_tui.history.index import PastRun, summarise_run
from forge_tui.present.wording import VERIFICATION_LABELS


def run_title(run: PastRun) -> str:
    return one_line(run.state.request.strip().partition("\n")[0], 100) or run.state.id


def header_fields(run: PastRun) -> dict[str, Span]:
    summary, state = summarise_run(run), run.state
    files = {file.path for task in state.tasks.values() if task.changes for file in task.changes.files}
    return {
        "Result": VERIFICATION_LABELS[summary.verification or "unverified"],
        "Status": Span(f"{state.kind}, {state.status}"),
        "Changed": Span(count(len(files), "file")),
        "Cost": Span(f"{summary.cost} in {count(state.model_calls, 'call')}"),
        "Duration": Span(format_duration(summary.seconds)),
        "Started": Span(time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(state.started_at))),
        "Run": Span(state.id),
    }
