"""The report as a web page."""

import re
from pathlib import Path
from urllib.parse import quote

import msgspec

from forge_tui.base.display.styled_lines import Span
from forge_tui.base.display.web_page import escape_html, web_page
from forge_tui.base.files import write_atomically
from forge_tui.evals.reports.summary import EvalSummary
from forge_tui.evals.reports.tables import (
    INTERVALS,
    ChartBar,
    ReportCell,
    ReportChart,
    ReportTable,
    charts,
    every_run,
    failed_runs,
    overview_fields,
    tables,
)
from forge_tui.evals.store import write_json

_INTERVAL = re.compile(r"(?<=[\d%] )\[[^\]]*\]")
_LONGEST_UNBROKEN = 40


def save_reports(summary: EvalSummary) -> None:
    write_json(Path(summary.folder, "report.json"), summary)
    write_atomically(Path(summary.folder, "report.html"), render_page(summary))


def render_page(summary: EvalSummary) -> str:
    configuration = msgspec.json.format(msgspec.json.encode(summary.configuration)).decode()
    all_runs = every_run(summary)
    parts = [
        *(f'<p class="card edged warn">{escape_html(caveat)}</p>' for caveat in summary.caveats),
        f'<div class="charts">{"".join(map(_chart, charts(summary)))}</div>',
        f"<small>{INTERVALS}</small>",
        *(f"<h2>{table.title}</h2>{_table(table)}" for table in (*tables(summary), failed_runs(summary)) if table.rows),
        _folded(all_runs.title, _table(all_runs)),
        _folded("Configuration", f'<pre class="card">{escape_html(configuration)}</pre>'),
    ]
    title = f"Evaluation of {', '.join(summary.configuration.models)}"
    figures = {name: Span(text) for name, text in overview_fields(summary).items()}
    return web_page(title, f"evaluation {summary.id}", figures, parts, Path(__file__).with_suffix(".css"))


def _folded(title: str, body: str) -> str:
    return f"<details><summary><h2>{title}</h2></summary>{body}</details>"


def _table(table: ReportTable) -> str:
    head = "".join(f"<th>{escape_html(title)}</th>" for title in table.head)
    rows = "".join(f"<tr>{row}</tr>\n" for row in [head, *("".join(map(_cell, row)) for row in table.rows)])
    return f'<div class="card table"><table>\n{rows}</table></div>'


def _cell(cell: ReportCell) -> str:
    text = f'<a href="./{quote(cell.link)}">{_figure(cell.text)}</a>' if cell.link else _figure(cell.text)
    classes = f"{cell.tone} long" if len(cell.text) > _LONGEST_UNBROKEN else cell.tone
    return f'<td class="{classes}">{text}</td>'


def _figure(text: str) -> str:
    """Returns a figure as HTML, with its interval faint so that the estimate is what the eye finds."""
    return _INTERVAL.sub(r"<small>\g<0></small>", escape_html(text))


def _chart(chart: ReportChart) -> str:
    heading = f'<h2>{escape_html(chart.title)}</h2><p class="muted">{escape_html(chart.meaning)}</p>'
    return f'<section class="card {chart.tone}">{heading}{"".join(map(_bar, chart.bars))}</section>'


def _bar(bar: ChartBar) -> str:
    length, low, high = (f"{share:.1%}" for share in (bar.length, bar.low, bar.high))
    strokes = ((low, 7, high, 7), (low, 3, low, 11), (high, 3, high, 11))
    whisker = "".join(f'<line x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}"/>' for x1, y1, x2, y2 in strokes)
    shapes = f'<rect class="track" width="100%" height="14" rx="3"/><rect width="{length}" height="14" rx="3"/>'
    words = f"<span>{escape_html(bar.label)}</span><b>{_figure(bar.text)}</b>"
    return f'<div class="bar">{words}<svg aria-hidden="true">{shapes}{whisker}</svg></div>'
