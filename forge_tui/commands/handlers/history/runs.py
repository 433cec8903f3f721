"""Looking at past runs: `runs`, `show` and `search`."""

import time
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from forge_tui.base.display.styled_lines import Line, Span, Tone, columns, paragraph
from forge_tui.base.errors import ForgeError
from forge_tui.base.git import find_repo
from forge_tui.base.redaction.redactor import loaded_redactor
from forge_tui.base.text import count, one_line
from forge_tui.commands.spec import CommandReport
from forge_tui.history.index import (
    CONVERSATION_KINDS,
    RESULTS,
    SUMMARIES,
    RunSummary,
    read_redacted_run,
    read_run_or_placeholder,
    summarise_run,
)
from forge_tui.history.search import hits_in, runs_mentioning
from forge_tui.journal.state import RunState, RunStatus
from forge_tui.journal.store import RunStore
from forge_tui.present.result import closing_lines, result_json
from forge_tui.present.transcript import entry_lines
from forge_tui.present.wording import VERIFICATION_LABELS

NO_RUNS = 'No runs yet. Start one: forge-tui run "what you want changed"'
_TONES: dict[RunStatus, Tone] = {"running": "accent", "completed": "good", "paused": "warn", "failed": "bad"}
_LISTED_RUNS, _SEARCHED_RUNS, _HITS_A_RUN = 40, 20, 3


def runs(
    folder: Path,
    text: str = "",
    status: str | None = None,
    verification: str | None = None,
    kind: str | None = None,
    all: bool = False,
) -> CommandReport:
    store = RunStore(find_repo(folder))
    every = SUMMARIES.of(store, along=RESULTS)
    chosen = filter_runs(every.values(), text, status, verification, kind)
    shown = chosen if all else chosen[:_LISTED_RUNS]
    lines = columns(map(run_row, shown)) or paragraph("No run matches." if every else NO_RUNS, "muted")
    encoded = RESULTS.of(store)
    data = {"runs": [encoded[run.id] for run in chosen if run.id in encoded]}
    return CommandReport(lines + _more(len(chosen) - len(shown)), data)


def filter_runs(
    every: Iterable[RunSummary], text: str, status: str | None, verification: str | None, kind: str | None
) -> list[RunSummary]:
    words = text.casefold().split()
    return [
        run
        for run in every
        if status in (None, run.status)
        and verification in (None, run.verification or "unverified")
        and kind in (None, run.kind)
        and (not words or all(word in f"{run.id} {run.request}".casefold() for word in words))
    ]


def show(folder: Path, run: str | None) -> CommandReport:
    repo = find_repo(folder)
    store = RunStore(repo)
    past = read_redacted_run(store, store.find(run), loaded_redactor(repo.root))
    state = past.state
    lines = [*columns([run_row(summarise_run(past))[:-1]]), []]
    for entry in state.entries:
        lines += entry_lines(entry, detailed=True)
    lines += damage_lines(state)
    if state.kind not in CONVERSATION_KINDS:
        lines += [[], *closing_lines(state)]
    return CommandReport(lines, result_json(state))


def search(folder: Path, text: str, all: bool = False) -> CommandReport:
    if not text.strip():
        raise ForgeError("There is nothing to look for.", 'Give some words: forge-tui search "timed out"')
    store = RunStore(find_repo(folder))
    run_ids = runs_mentioning(store, text)
    lines: list[Line] = []
    matches = []
    for run_id in islice(run_ids, None if all else _SEARCHED_RUNS):
        past = read_run_or_placeholder(store, run_id)
        hits = list(islice(hits_in(past.state.entries, text), None if all else _HITS_A_RUN))
        lines += columns([run_row(summarise_run(past))])
        lines += [
            [Span(f"  {hit.before}", "muted"), Span(hit.match, "title"), Span(hit.after, "muted")] for hit in hits
        ]
        matches.append({"run_id": run_id, "hits": [hit._asdict() for hit in hits]})
    lines = lines or paragraph(f"No transcript has “{one_line(text)}”.", "muted")
    return CommandReport(lines + _more(len(run_ids) - len(matches)), {"total": len(run_ids), "matches": matches})


def run_row(run: RunSummary) -> Line:
    return [
        Span(run.id, "accent"),
        Span(time.strftime("%b %d %H:%M", time.localtime(run.started_at)), "muted"),
        _standing(run),
        VERIFICATION_LABELS[run.verification] if run.verification else Span(run.kind, "muted"),
        Span(run.cost, "muted"),
        Span(format_duration(run.seconds), "muted"),
        Span(one_line(run.request, 60)),
    ]


def _standing(run: RunSummary) -> Span:
    if run.status == "running" and run.waiting:
        return Span("needs you", "warn")
    if run.discarded:
        return Span("discarded", "muted")
    return Span("undone", "warn") if run.undone and run.status == "completed" else Span(run.status, _TONES[run.status])


def format_duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}h {minutes % 60:02}m"
    return f"{minutes}m {rest:02}s" if minutes else f"{rest}s"


def damage_lines(state: RunState) -> list[Line]:
    numbers = ", ".join(map(str, state.damaged_lines[:20]))
    return paragraph(numbers and f"Damaged lines of the journal were skipped: {numbers}", "warn")


def _more(number: int) -> list[Line]:
    return paragraph(f"And {count(number, 'older run')}; add --all to see every one.", "muted") if number else []
