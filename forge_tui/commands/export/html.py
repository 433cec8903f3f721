"""A run as one HTML file that runs nothing and fetches nothing."""

from html import escape
from pathlib import Path

from markdown_it import MarkdownIt

from forge_tui.base.lines import Line, Span
from forge_tui.base.text import printable
from forge_tui.commands.export.facts import facts_of, title_of
from forge_tui.commands.runs import damage_lines
from forge_tui.runs.index import PastRun
from forge_tui.runs.state import Call, Entry, Judged, Prose, Said
from forge_tui.runs.transcript import entry_lines

_MARKDOWN = MarkdownIt("js-default").disable(["image", "link", "autolink", "reference"])
_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{title}</title>
<style>
{style}</style>
</head>
<body>
<header><p class="brand">forge-tui</p><h1>{title}</h1><dl>{facts}</dl></header>
<main>
{transcript}
</main>
</body>
</html>
"""


def as_html(run: PastRun) -> str:
    facts = (f"<div><dt>{name}</dt><dd>{_span(value)}</dd></div>" for name, value in facts_of(run).items())
    return _PAGE.format(
        title=_text(title_of(run)),
        style=Path(__file__).with_name("page.css").read_text(encoding="utf-8"),
        facts="".join(facts),
        transcript="\n".join([_lines(damage_lines(run.state)), *map(_entry, run.state.entries)]),
    )


def _entry(entry: Entry) -> str:
    match entry:
        case Said():
            return f'<section class="said"><h2>You</h2>{_text(entry.text)}</section>'
        case Prose(thinking=True):
            return f'<details class="muted"><summary>thinking</summary><pre>{_text(entry.text)}</pre></details>'
        case Prose():
            return f'<section class="prose">{_MARKDOWN.render(printable(entry.text))}</section>'
        case Call():
            (_, *heading), *details = entry_lines(entry, detailed=True)
            if not details:
                return f'<div class="call">{_lines([heading])}</div>'
            unfolded = " open" if entry.finished and (entry.finished.diff or entry.finished.result) else ""
            return f"<details{unfolded}><summary>{_lines([heading])}</summary><pre>{_lines(details)}</pre></details>"
        case Judged():
            findings = _lines(entry_lines(entry))
            return f'<section class="gate {entry.report.verification}"><pre>{findings}</pre></section>'
    return f'<p class="note">{_lines(entry_lines(entry))}</p>'


def _lines(lines: list[Line]) -> str:
    return "\n".join("".join(map(_span, line)) for line in lines)


def _span(span: Span) -> str:
    return f'<span class="{span.tone}">{_text(span.text)}</span>'


def _text(text: str) -> str:
    return escape(printable(text))
