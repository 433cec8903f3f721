"""`decisions`: lists the project's decisions, with their reasons."""

from pathlib import Path

from forge_tui.base.display.styled_lines import Line, Span, paragraph
from forge_tui.commands.handlers.listing import INDENT, detail_lines, listing_report, migration_hint
from forge_tui.commands.spec import CommandReport
from forge_tui.gsd.stores.decisions import Decision
from forge_tui.gsd.stores.view import view_decisions
from forge_tui.gsd.tree.folder_index import find_root


def decisions(folder: Path, matching: str = "") -> CommandReport:
    contents = view_decisions(find_root(folder))
    nouns = ("decision", "decisions")
    return listing_report(nouns, contents.entries, _draw, matching, contents.files.problems, migration_hint(contents))


def _draw(entry: Decision) -> list[Line]:
    lines = [[Span(f"{entry.label or '•'} ", "accent"), Span(" ".join(entry.decision.split()), "title")]]
    lines += paragraph(entry.choice and f"→ {entry.choice}", "good", INDENT)
    lines += paragraph(entry.rationale, indent=INDENT)
    extras = {"revisable": entry.revisable, **entry.extras}
    notes = (f"{name.replace('_', ' ')}: {value}" for name, value in extras.items() if value)
    return lines + detail_lines("" if entry.when in entry.scope else entry.when, entry.scope, *notes)
