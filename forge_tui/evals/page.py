"""The report as a web page."""

import re
from pathlib import Path
from urllib.parse import quote

import msgspec

from forge_tui.base.files import write_atomically
from forge_tui.base.lines import Span
from forge_tui.base.web_page import as_text, web_page
from forge_tui.evals.records import write_json
from forge_tui.evals.summary import EvalSummary
from forge_tui.evals.tables import INTERVALS, Bar, Cell, Chart, Table, charts, every_run, facts, failed_runs, tables

_INTERVAL = re.compile(r"(?<=[\d%] )\[[^\]]*\]")
_LONGEST_UNBROKEN = 40


def save_reports(summary: EvalSummary) -> None:
    write_json(Path(summary.folder, "report.json"), summary)
    write_atomically(Path(summary.folder, "report.html"), page(summary))


def page(summary: EvalSummary) -> str:
    configuration = msgspec.json.format(msgspec.json.encode(summary.configuration)).decode()
    all_runs = every_run(summary)
    parts = [
        *(f'<p class="card edged warn">{as_text(caveat)}</p>' for caveat in summary.caveats),
        f'<div class="charts">{"".join(map(_chart, charts(summary)))}</div>',
        f"<small>{INTERVALS}</small>",
        *(f"<h2>{table.title}</h2>{_table(table)}" for table in (*tables(summary), failed_runs(summary)) if table.rows),
        _folded(all_runs.title, _table(all_runs)),
        _folded("Configuration", f'<pre class="card">{as_text(configuration)}</pre>'),
    ]
    title = f"Evaluation of {', '.join(summary.configuration.models)}"
    figures = {name: Span(text) for name, text in facts(summary).items()}
    return web_page(title, f"evaluation {summary.id}", figures, parts, Path(__file__).with_suffix(".css"))


def _folded(title: str, body: str) -> str:
    return f"<details><summary><h2>{title}</h2></summary>{body}</details>"


def _table(table: Table) -> str:
    head = "".join(f"<th>{as_text(title)}</th>" for title in table.head)
    rows = "".join(f"<tr>{row}</tr>\n" for row in [head, *("".join(map(_cell, row)) for row in table.rows)])
    return f'<div class="card table"><table>\n{rows}</table></div>'


def _cell(cell: Cell) -> str:
    text = f'<a href="./{quote(cell.link)}">{_figure(cell.text)}</a>' if cell.link else _figure(cell.text)
    return f'<td class="{cell.tone}{" long" * (len(cell.text) > _LONGEST_UNBROKEN)}">{text}</td>'


def _figure(text: str) -> str:
    """Its interval steps back, so that the estimate is what the eye finds."""
    return _INTERVAL.sub(r"<small>\g<0></small>", as_text(text))


def _chart(chart: Chart) -> str:
    heading = f'<h2>{as_text(chart.title)}</h2><p class="muted">{as_text(chart.meaning)}</p>'
    return f'<section class="card {chart.tone}">{heading}{"".join(map(_bar, chart.bars))}</section>'


def _bar(bar: Bar) -> str:
    length, low, high = (f"{share:.1%}" for share in (bar.length, bar.low, bar.high))
    strokes = ((low, 7, high, 7), (low, 3, low, 11), (high, 3, high, 11))
    whisker = "".join(f'<line x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}"/>' for x1, y1, x2, y2 in strokes)
    shapes = f'<rect class="track" width="100%" height="14" rx="3"/><rect width="{length}" height="14" rx="3"/>'
    words = f"<span>{as_text(bar.label)}</span><b>{_figure(bar.text)}</b>"
    return f'<div class="bar">{words}<svg aria-hidden="true">{shapes}{whisker}</svg></div>'
