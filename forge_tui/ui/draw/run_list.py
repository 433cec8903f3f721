"""Draws past runs as a list, grouped by day."""

import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from functools import partial
from itertools import groupby

from forge_tui.commands.handlers.history.runs import format_duration
from forge_tui.history.index import RunSummary
from forge_tui.history.search import TranscriptHit
from forge_tui.present.wording import VERIFICATION_LABELS
from forge_tui.ui.draw.blocks import Block, section
from forge_tui.ui.draw.rows import Piece, Row, align_ends, cell_width, fit
from forge_tui.ui.state.task_status import RUN_MARKS

_SHIPPED = {"merge": "merged", "apply": "applied", "branch": "branch"}
_ROOM_FOR_WORDS, _ROOM_FOR_ALL = 72, 100


def run_blocks(runs: Sequence[RunSummary], hits: Mapping[str, TranscriptHit | None]) -> Iterator[Block]:
    """Yields a block for each run, under a heading for each day."""
    for day, of_day in groupby(runs, lambda run: date.fromtimestamp(run.started_at)):
        yield section(_day(day), "muted")
        for run in of_day:
            yield Block(partial(_run_rows, run, hits.get(run.id)), key=run.id)


def _day(day: date) -> str:
    near = {0: "Today", 1: "Yesterday"}.get((date.today() - day).days)
    return "Undated" if day.year <= 1970 else near or f"{day:%A} {day.day} {day:%B %Y}"


def _outcome(run: RunSummary) -> Piece:
    mark, tone = RUN_MARKS[run.status]
    if run.waiting:
        return "⚑ waiting", "warn"
    if run.discarded:
        return "– discarded", "muted"
    if run.undone:
        return "↶ undone", "muted"
    return f"{mark} {_SHIPPED.get(run.shipped or '', 'done') if run.status == 'completed' else run.status}", tone


def _run_rows(run: RunSummary, hit: TranscriptHit | None, width: int) -> list[Row]:
    words, tone = VERIFICATION_LABELS[run.verification] if run.verification else (" ", "")
    if run.verification == "partially_verified":
        words = f"{words[0]} partly"
    verdict = words.ljust(12) if width >= _ROOM_FOR_WORDS else words[0]
    lead = fit([_outcome(run)], 11)
    right = [
        (f" {verdict}", tone),
        *fit([(run.cost.rjust(7), "")], 7),
        (format_duration(run.seconds).rjust(8), "muted"),
    ]
    if width >= _ROOM_FOR_ALL:
        lead.insert(0, (time.strftime("%H:%M  ", time.localtime(run.started_at)), "muted"))
        right.append((f"  {run.id.rpartition('-')[2]}", "faint"))
    what = [("" if run.kind == "task" else f"{run.kind}: ", "muted"), (run.request or "(its start is damaged)", "")]
    rows: list[Row] = [align_ends([*lead, *what], right, width)]
    if hit:
        rows.append(
            [(" " * cell_width(lead), ""), (hit.before[-20:], "muted"), (hit.match, "match"), (hit.after, "muted")]
        )
    return rows
