"""What heads a run's document, in any format."""

import time

from forge_tui.base.lines import Span
from forge_tui.base.text import count, one_line
from forge_tui.commands.runs import duration
from forge_tui.runs.index import PastRun, summarise
from forge_tui.runs.wording import VERIFICATION


def title_of(run: PastRun) -> str:
    return one_line(run.state.request.strip().partition("\n")[0], 100) or run.state.id


def facts_of(run: PastRun) -> dict[str, Span]:
    summary, state = summarise(run), run.state
    files = {file.path for task in state.tasks.values() if task.changes for file in task.changes.files}
    return {
        "Result": VERIFICATION[summary.verification or "unverified"],
        "Status": Span(f"{state.kind}, {state.status}"),
        "Changed": Span(count(len(files), "file")),
        "Cost": Span(f"{summary.cost} in {count(state.model_calls, 'call')}"),
        "Duration": Span(duration(summary.seconds)),
        "Started": Span(time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(state.started_at))),
        "Run": Span(state.id),
    }
