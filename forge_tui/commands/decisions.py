"""`decisions`."""

from pathlib import Path

from forge_tui.base.lines import Line, Span, paragraph
from forge_tui.commands.browsing import INDENT, details, listing, migration_hint
from forge_tui.commands.spec import Report
from forge_tui.gsd.layout import find_root
from forge_tui.gsd.stores.decisions import Decision
from forge_tui.gsd.stores.view import view_decisions


def decisions(folder: Path, matching: str = "") -> Report:
    contents = view_decisions(find_root(folder))
    nouns = ("decision", "decisions")
    return listing(nouns, contents.entries, _draw, matching, contents.files.problems, migration_hint(contents))


def _draw(entry: Decision) -> list[Line]:
    lines = [[Span(f"{entry.label or '•'} ", "accent"), Span(" ".join(entry.decision.split()), "title")]]
    lines += paragraph(entry.choice and f"→ {entry.choice}", "good", INDENT)
    lines += paragraph(entry.rationale, indent=INDENT)
    extras = {"revisable": entry.revisable, **entry.extras}
    notes = (f"{name.replace('_', ' ')}: {value}" for name, value in extras.items() if value)
    return lines + details("" if entry.when in entry.scope else entry.when, entry.scope, *notes)
