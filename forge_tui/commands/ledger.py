"""`ledger`."""

from pathlib import Path

from forge_tui.base.lines import Line, Span, paragraph
from forge_tui.base.text import one_line
from forge_tui.commands.browsing import INDENT, details, listing, migration_hint
from forge_tui.commands.spec import Report
from forge_tui.gsd.layout import find_root
from forge_tui.gsd.stores.ledger import LedgerEntry
from forge_tui.gsd.stores.view import view_ledger

_WHEN_EMPTY = "Each task or milestone that ships from now on adds one. `status` shows what was finished before."


def ledger(folder: Path, matching: str = "") -> Report:
    contents = view_ledger(find_root(folder))
    hint = migration_hint(contents) if contents.entries else _WHEN_EMPTY
    nouns = ("ledger entry", "ledger entries")
    return listing(nouns, contents.entries[::-1], _draw, matching, contents.files.problems, hint)


def _draw(entry: LedgerEntry) -> list[Line]:
    lines = [[Span(f"{entry.id}  ", "accent"), Span(one_line(entry.title, 200), "title")]]
    lines += details(entry.completed_at and f"finished {entry.completed_at[:10]}")
    lines += paragraph(entry.body.partition("\n\n**Slices:**")[0], indent=INDENT)
    lists = {"Slices": entry.slices, "Decided": entry.key_decisions, "Files": [", ".join(entry.key_files)]}
    for name, items in lists.items():
        for index, item in enumerate(filter(None, items)):
            lines.append([Span(f"{INDENT}{'' if index else name:9}", "muted"), Span(one_line(item, len(item)))])
    return lines
