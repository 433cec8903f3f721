"""The report as one web page, with no script and nothing to fetch."""

from html import escape
from pathlib import Path
from urllib.parse import quote

import msgspec

from forge_tui.base.files import write_atomically
from forge_tui.evals.records import write_json
from forge_tui.evals.summary import EvalSummary
from forge_tui.evals.tables import INTERVALS, Bar, Cell, Chart, Table, charts, every_run, failed_runs, headline, tables

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { max-width: 72rem; margin: 2rem auto; padding: 0 1rem }
h2 { font-size: 1.1rem; margin: 2rem 0 .5rem }
section { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25rem 1.2rem .25rem 0; text-align: left; border-bottom: 1px solid #8883 }
a { color: inherit }
rect { fill: currentColor; opacity: .6 }
line { stroke: CanvasText; stroke-width: 1.5 }
p.warn { border-left: 4px solid; padding-left: .8rem; font-weight: 600 }
.good { color: #2e9e5b } .bad { color: #d9534f } .warn { color: #b9770e } .accent { color: #3584c6 }
.muted, th { color: #808891; font-weight: normal }
</style>
"""
_BAR_WIDTH = 360


def save_reports(summary: EvalSummary) -> None:
    write_json(Path(summary.folder, "report.json"), summary)
    write_atomically(Path(summary.folder, "report.html"), page(summary))


def page(summary: EvalSummary) -> str:
    title = escape(f"Evaluation {summary.id}")
    configuration = msgspec.json.format(msgspec.json.encode(summary.configuration)).decode()
    listed = [*tables(summary), failed_runs(summary), every_run(summary)]
    parts = [
        f"<title>{title}</title><h1>{title}</h1>",
        f'<p class="muted">{escape(headline(summary))}<br>{escape(INTERVALS)}</p>',
        *(f'<p class="warn">{escape(caveat)}</p>' for caveat in summary.caveats),
        *map(_chart, charts(summary)),
        *map(_table, [table for table in listed if table.rows]),
        f"<h2>Configuration</h2><details><summary>As saved</summary><pre>{escape(configuration)}</pre></details>",
    ]
    return _HEAD + "\n".join(parts) + "\n</html>\n"


def _section(title: str, rows: list[str]) -> str:
    body = "".join(f"<tr>{row}</tr>\n" for row in rows)
    return f"<h2>{escape(title)}</h2><section><table>\n{body}</table></section>"


def _table(table: Table) -> str:
    head = "".join(f"<th>{escape(title)}</th>" for title in table.head)
    return _section(table.title, [head, *("".join(map(_cell, row)) for row in table.rows)])


def _cell(cell: Cell) -> str:
    text = f'<a href="./{quote(cell.link)}">{escape(cell.text)}</a>' if cell.link else escape(cell.text)
    return f'<td class="{cell.tone}">{text}</td>'


def _chart(chart: Chart) -> str:
    rows = [
        f'{_cell(Cell(bar.label))}<td class="{chart.tone}">{_drawn(bar)}</td>{_cell(Cell(bar.text))}'
        for bar in chart.bars
    ]
    return _section(chart.title, rows)


def _drawn(bar: Bar) -> str:
    length, low, high = (round(1 + share * _BAR_WIDTH) for share in (bar.length, bar.low, bar.high))
    strokes = ((low, 9, high, 9), (low, 4, low, 14), (high, 4, high, 14))
    whisker = "".join(f'<line x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}"/>' for x1, y1, x2, y2 in strokes)
    shapes = f'<rect width="{length}" height="18"/>{whisker}'
    return f'<svg width="{_BAR_WIDTH + 2}" height="18" aria-hidden="true">{shapes}</svg>'
