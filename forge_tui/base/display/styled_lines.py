"""Styled text that any front end can draw. It is never parsed as markup, so text stays text."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from forge_tui.base.text import printable

Tone = Literal["plain", "title", "muted", "accent", "good", "warn", "bad"]


class Span(NamedTuple):
    text: str
    tone: Tone = "plain"


Line = list[Span]


def paragraph(text: str, tone: Tone = "plain", indent: str = "") -> list[Line]:
    return [[Span(indent + line, tone)] for line in text.splitlines()]


def warning_lines(warnings: Iterable[object]) -> list[Line]:
    return [[Span(f"! {warning}", "warn")] for warning in warnings]


def columns(rows: Iterable[Line]) -> list[Line]:
    """Pads each row's spans so that they line up. The last one is left ragged."""
    table = list(rows)
    widths = [max(len(span.text) for span in column) for column in zip(*table, strict=True)]
    return [
        [*(Span(span.text.ljust(width + 2), span.tone) for span, width in zip(row[:-1], widths, strict=False)), row[-1]]
        for row in table
    ]


def plain_text(lines: Iterable[Line]) -> str:
    return printable("\n".join(["".join([span.text for span in line]) for line in lines]))
