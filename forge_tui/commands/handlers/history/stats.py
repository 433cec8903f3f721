"""`stats`: charts the cost, tokens, gate passes and interventions of past runs."""

from pathlib import Path

from forge_tui.base.display.styled_lines import Line, Span, columns, paragraph
from forge_tui.base.git import find_repo
from forge_tui.base.text import count, one_line
from forge_tui.commands.handlers.history.runs import NO_RUNS
from forge_tui.commands.spec import CommandReport
from forge_tui.history.stats import GuardStats, RunStats, UsageTotals, gather_stats
from forge_tui.journal.store import RunStore

_BAR_CELLS = 20
_EIGHTHS = " ▏▎▍▌▋▊▉"
_DAYS = 14


def stats(folder: Path) -> CommandReport:
    found = gather_stats(RunStore(find_repo(folder)))
    if not found.runs:
        return CommandReport(paragraph(NO_RUNS, "muted"), found)
    total = found.total
    sizes = [count(found.runs, "run"), count(total.calls, "call"), count(total.tokens, "token")]
    lines = [[Span(f"${total.cost_usd:,.2f}", "title"), Span(" · ".join(["", *sizes]))]]
    if total.unpriced_tokens:
        lines += paragraph(f"That leaves out {count(total.unpriced_tokens, 'token')} at an unknown price.", "warn")
    charts = {
        "By day" if len(found.by_day) <= _DAYS else f"By day (last {_DAYS})": list(found.by_day.items())[-_DAYS:],
        "By model": sorted(found.by_model.items(), key=lambda pair: -pair[1].cost_usd),
        "By role": sorted(found.by_role.items(), key=lambda pair: -pair[1].cost_usd),
    }
    rows = iter(columns(row for parts in charts.values() for row in _chart(parts)))
    for title, parts in charts.items():
        lines += [[], [Span(title, "title")], *(next(rows) for _ in parts)] if parts else []
    return CommandReport([*lines, [], [Span("How it went", "title")], *columns(_rates(found))], found)


def _chart(parts: list[tuple[str, UsageTotals]]) -> list[Line]:
    """Returns a bar chart of cost, or of tokens where nothing has a price."""
    sizes = [part.cost_usd for _, part in parts]
    sizes = sizes if any(sizes) else [part.tokens for _, part in parts]
    return [
        [
            Span(f"  {one_line(name, 26)}"),
            Span(_bar(size / (max(sizes) or 1)), "accent"),
            Span(f"${part.cost_usd:,.2f}".rjust(9)),
            Span(count(part.tokens, "token"), "muted"),
        ]
        for (name, part), size in zip(parts, sizes, strict=True)
    ]


def _bar(share: float) -> str:
    whole, eighths = divmod(max(round(share * _BAR_CELLS * 8), share > 0), 8)
    return ("█" * whole + _EIGHTHS[eighths]).rstrip().ljust(_BAR_CELLS)


def _rates(found: RunStats) -> list[Line]:
    rate, gated = found.cache_hit_rate, found.gated_tasks
    passes = f"{found.first_time_passes:,} of {count(gated, 'task')}"
    kinds = ", ".join(f"{kind} {number:,}" for kind, number in found.interventions.items())
    rows = {
        "Cache hits": ("none yet", "") if rate is None else (f"{rate:.0%}", "of the tokens sent"),
        "First-time gate passes": (f"{found.first_time_passes / gated:.0%}", passes) if gated else ("none yet", ""),
        "Review rounds": (f"{found.review_rounds:,}", ""),
        "Human interventions": (f"{sum(found.interventions.values()):,}", kinds),
    }
    if found.guard.turns:
        rows |= _guard_rows(found.guard)
    return [[Span(f"  {name}"), Span(value, "accent"), Span(note, "muted")] for name, (value, note) in rows.items()]


def _guard_rows(guard: GuardStats) -> dict[str, tuple[str, str]]:
    return {
        "Guarded turns": (f"{guard.turns:,}", "of other agents, that changed files"),
        "  with a failing check": (f"{guard.failing:,}", ""),
        "  with a weakened test": (f"{guard.weakened:,}", ""),
        "  with a changed test": (f"{guard.doubted:,}", "or another doubt for you to accept"),
        "  mended": (f"{guard.mended:,}", "after the guard sent the agent back"),
    }
