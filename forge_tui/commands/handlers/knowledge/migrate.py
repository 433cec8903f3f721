"""`migrate`: splits the ledger, decisions and memory files into fragments that merge."""

from pathlib import Path

from forge_tui.base.display.styled_lines import Span, paragraph
from forge_tui.base.text import count
from forge_tui.commands.spec import CommandReport
from forge_tui.gsd.stores import migration
from forge_tui.gsd.tree.folder_index import find_root
from forge_tui.gsd.tree.loading import read_project


def migrate(folder: Path) -> CommandReport:
    root = find_root(folder)
    dialect = read_project(root).dialect
    done = migration.migrate(root)
    lines = []
    for source, moved, entries, backup in done:
        lines.append([Span(f"✓ {source}  ", "good"), Span(f"{count(moved, 'entry', 'entries')} moved into fragments")])
        proof = f"Read back, the store holds {entries:,} and lacks none."
        lines += paragraph(f"{proof} The original is {backup}." if backup else proof, "muted", "  ")
    if any(store.backup for store in done):
        lines += paragraph("\nCommit .gsd/. From then on git ignores those files, and reading rebuilds them.")
        if dialect == "gsd2":
            lines += paragraph("GSD-2 does not read fragments. To go on using it, copy the .bak file back.", "warn")
    return CommandReport(
        lines or paragraph("There is nothing to migrate."), {"migrated": [store._asdict() for store in done]}
    )
