"""The frame and style of a run's HTML export and of an evaluation's report. Neither runs nor fetches anything."""

from collections.abc import Iterable, Mapping
from html import escape
from pathlib import Path

from forge_tui.base.display.styled_lines import Span
from forge_tui.base.text import printable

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
<header><p class="about"><b>forge-tui</b> {about}</p><h1>{title}</h1><dl class="facts">{facts}</dl></header>
<main>
{body}
</main>
</body>
</html>
"""


def web_page(title: str, about: str, facts: Mapping[str, Span], parts: Iterable[str], own_style: Path) -> str:
    """Returns a whole HTML page. `parts` are HTML already, and the other arguments are text."""
    sheets = (Path(__file__).with_suffix(".css"), own_style)
    return _PAGE.format(
        title=escape_html(title),
        about=escape_html(about),
        facts="".join(f"<div><dt>{name}</dt><dd>{span_html(value)}</dd></div>" for name, value in facts.items()),
        body="\n".join(parts),
        style="".join(sheet.read_text(encoding="utf-8") for sheet in sheets),
    )


def span_html(span: Span) -> str:
    return f'<span class="{span.tone}">{escape_html(span.text)}</span>'


def escape_html(text: str) -> str:
    return escape(printable(text))
