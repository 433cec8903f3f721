"""The report for the terminal and the cockpit."""

from forge_tui.base.display.styled_lines import Line, Span, columns
from forge_tui.base.text import one_line
from forge_tui.evals.reports.summary import EvalSummary
from forge_tui.evals.reports.tables import INTERVALS, ChartBar, ReportTable, charts, failed_runs, headline, tables

_BAR_WIDTH = 30
_WIDTH = 100


def report_lines(summary: EvalSummary) -> list[Line]:
    lines = [[Span(f"Evaluation {summary.id}", "title")], [Span(headline(summary), "muted")]]
    lines += [[Span(caveat, "warn")] for caveat in summary.caveats]
    for chart in charts(summary):
        rows = [[Span(f"  {bar.label}"), Span(_drawn(bar), chart.tone), Span(bar.text)] for bar in chart.bars]
        lines += [[], [Span(chart.title, "title")], *columns(rows)]
    for table in tables(summary):
        lines += [[], [Span(table.title, "title")], *_table_lines(table)]
    if failed := failed_runs(summary).rows:
        lines += [[], [Span("Failed runs", "title")]]
        for line, row in zip(
            columns([Span(cell.text, cell.tone) for cell in row[:-1]] for row in failed), failed, strict=True
        ):
            lines += [[Span("  "), *line], [Span(f"    {one_line(row[-1].text, _WIDTH - 4)}", "muted")]]
    files = f"report.html, report.json and the trajectories are in {summary.folder}"
    return [*lines, [], [Span(INTERVALS, "muted")], [Span(files, "muted")]]


def _drawn(bar: ChartBar) -> str:
    """Draws a bar: solid as far as the interval's low end, shaded up to the estimate, and a whisker beyond it."""
    low, length, high = (round(share * _BAR_WIDTH) for share in (bar.low, bar.length, bar.high))
    whisker = "┤".rjust(high - length, "─") if high > length else ""
    return f"{'█' * low}{'▒' * (length - low)}{whisker}".ljust(_BAR_WIDTH)


def _table_lines(table: ReportTable) -> list[Line]:
    """Columns that do not fit go on below, under the same first column."""
    rows = [[Span(title, "muted") for title in table.head]]
    rows += [[Span(cell.text, cell.tone) for cell in row] for row in table.rows]
    widths = [max(len(span.text) for span in column) + 2 for column in zip(*rows, strict=True)]
    blocks: list[list[int]] = [[]]
    for at in range(1, len(widths)):
        if blocks[-1] and sum(widths[column] for column in (0, *blocks[-1], at)) > _WIDTH:
            blocks.append([])
        blocks[-1].append(at)
    return [
        [Span("  "), *line]
        for block in blocks
        for line in columns([row[0], *(row[at] for at in block)] for row in rows)
    ]
