"""`sweep`, which also archives old conversations, and `sweep restore`."""

import time
from pathlib import Path

from forge_tui.base.display.styled_lines import Line, Span, columns, paragraph
from forge_tui.base.git import find_repo_or_none
from forge_tui.base.text import one_line
from forge_tui.commands.spec import CommandReport
from forge_tui.gsd.stores.sweep import apply_sweep, find_sweep, find_sweep_candidates, restore_sweep
from forge_tui.gsd.tree.folder_index import find_root
from forge_tui.history.index import RunSummary, run_summaries
from forge_tui.journal.file import JOURNAL_FILE
from forge_tui.journal.store import RunStore

_OLD_AFTER_DAYS = 30


def sweep(folder: Path, apply: bool = False) -> CommandReport:
    root, runs = find_root(folder), _runs(folder)
    clutter, chats = find_sweep_candidates(root), _old_conversations(runs) if runs else []
    found = {
        "memories": [(memory.id, memory.text, why) for memory, why in clutter.memories],
        "decisions": [(decision.label or decision.when, decision.decision, why) for decision, why in clutter.decisions],
        "milestones": [(milestone.id, milestone.title, "finished") for milestone in clutter.milestones],
        "conversations": [(chat.id, chat.request, f"idle for over {_OLD_AFTER_DAYS} days") for chat in chats],
    }
    lines: list[Line] = []
    for kind, rows in found.items():
        table = (
            [Span(f"  {name}", "accent"), Span(one_line(text, 56)), Span(one_line(why, 40), "muted")]
            for name, text, why in rows
        )
        lines += [[Span(f"{kind.capitalize()} ({len(rows):,})", "title")], *columns(table), []] if rows else []
    name = None
    if not lines:
        lines = paragraph("There is nothing to sweep.")
    elif apply:
        name = apply_sweep(root, clutter)
        if runs:
            _move([runs.folder / chat.id for chat in chats], _archive(runs, name))
        lines += paragraph(f"Swept. `forge-tui sweep restore {name}` brings all of it back.", "good")
    else:
        lines += paragraph("Nothing was changed. `forge-tui sweep --apply` puts these away, and can be undone.", "warn")
    data = {kind: [dict(zip(("id", "text", "reason"), row, strict=True)) for row in found[kind]] for kind in found}
    return CommandReport(lines, {"sweep": name, **data})


def restore(folder: Path, sweep: str | None = None) -> CommandReport:
    root = find_root(folder)
    name = find_sweep(root, sweep or "")
    if runs := _runs(folder):
        _move(list(_archive(runs, name).glob("*")), runs.folder)
    restore_sweep(root, name)
    return CommandReport(paragraph(f"Restored what {name} put away.", "good"))


def _runs(folder: Path) -> RunStore | None:
    repo = find_repo_or_none(folder)
    return RunStore(repo) if repo else None


def _old_conversations(runs: RunStore) -> list[RunSummary]:
    """Returns the old chats and questions. Any other run is a commit's evidence, or holds unshipped plans."""
    limit = time.time() - _OLD_AFTER_DAYS * 86400
    talks = (run for run in run_summaries(runs).values() if run.is_talk and run.status != "running")
    return [run for run in talks if (runs.folder / run.id / JOURNAL_FILE).stat().st_mtime < limit]


def _archive(runs: RunStore, sweep: str) -> Path:
    return runs.folder.with_name("archive") / sweep


def _move(folders: list[Path], target: Path) -> None:
    for folder in folders:
        target.mkdir(parents=True, exist_ok=True)
        folder.rename(target / folder.name)
