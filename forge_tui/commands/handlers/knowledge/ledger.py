"""`ledger`: lists finished milestones and tasks."""

from pathlib import Path

from forge_tui.base.display.styled_lines import Line, Span, paragraph
from forge_tui.base.text import count, one_line
from forge_tui.commands.handlers.listing import INDENT, detail_lines, listing_report, migration_hint
from forge_tui.commands.spec import CommandReport
from forge_tui.gsd.stores.ledger import LedgerEntry, entry_from_summary, oldest_first
from forge_tui.gsd.stores.view import view_ledger
from forge_tui.gsd.tree.folder_index import find_root
from forge_tui.gsd.tree.loading import read_project

_WHEN_EMPTY = "No milestone is finished yet. Each task or milestone that ships adds an entry."


def ledger(folder: Path, matching: str = "") -> CommandReport:
    root = find_root(folder)
    contents = view_ledger(root)
    listed = {entry.id.upper() for entry in contents.entries}
    finished = (node for node in read_project(root).milestones if node.done and node.id.upper() not in listed)
    derived = [entry_from_summary(root, node) for node in finished]
    entries = oldest_first(contents.entries + derived)[::-1]
    source = f"The ledger's files lack {count(len(derived), 'finished milestone')}, shown here from the summaries."
    hint = "\n".join(filter(None, [source if derived else "", migration_hint(contents)])) if entries else _WHEN_EMPTY
    return listing_report(("ledger entry", "ledger entries"), entries, _draw, matching, contents.files.problems, hint)


def _draw(entry: LedgerEntry) -> list[Line]:
    lines = [[Span(f"{entry.id}  ", "accent"), Span(one_line(entry.title, 200), "title")]]
    lines += detail_lines(entry.completed_at and f"finished {entry.completed_at[:10]}")
    lines += paragraph(entry.body.partition("\n\n**Slices:**")[0], indent=INDENT)
    lists = {"Slices": entry.slices, "Decided": entry.key_decisions, "Files": [", ".join(entry.key_files)]}
    for name, items in lists.items():
        for index, item in enumerate(filter(None, items)):
            lines.append([Span(f"{INDENT}{'' if index else name:9}", "muted"), Span(one_line(item, len(item)))])
    return lines
