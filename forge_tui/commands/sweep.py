"""`sweep`, which also archives old conversations, and `sweep restore`."""

import time
from pathlib import Path

from forge_tui.base.git import repo_around
from forge_tui.base.lines import Line, Span, columns, paragraph
from forge_tui.base.text import one_line
from forge_tui.commands.spec import Report
from forge_tui.gsd.layout import find_root
from forge_tui.gsd.stores.sweeping import apply_sweep, find_clutter, find_sweep, restore_sweep
from forge_tui.runs.index import Summary, summaries
from forge_tui.runs.journal import FILE_NAME
from forge_tui.runs.store import RunStore

_OLD_AFTER_DAYS = 30


def sweep(folder: Path, apply: bool = False) -> Report:
    root, runs = find_root(folder), _runs(folder)
    clutter, chats = find_clutter(root), _old_conversations(runs) if runs else []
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
    return Report(lines, {"sweep": name, **data})


def restore(folder: Path, sweep: str | None = None) -> Report:
    root = find_root(folder)
    name = find_sweep(root, sweep or "")
    if runs := _runs(folder):
        _move(list(_archive(runs, name).glob("*")), runs.folder)
    restore_sweep(root, name)
    return Report(paragraph(f"Restored what {name} put away.", "good"))


def _runs(folder: Path) -> RunStore | None:
    repo = repo_around(folder)
    return RunStore(repo) if repo else None


def _old_conversations(runs: RunStore) -> list[Summary]:
    """Any other run stays: it is the evidence for a commit, or holds plans that have not shipped."""
    limit = time.time() - _OLD_AFTER_DAYS * 86400
    talks = (run for run in summaries(runs).values() if run.is_talk and run.status != "running")
    return [run for run in talks if (runs.folder / run.id / FILE_NAME).stat().st_mtime < limit]


def _archive(runs: RunStore, sweep: str) -> Path:
    return runs.folder.with_name("archive") / sweep


def _move(folders: list[Path], target: Path) -> None:
    for folder in folders:
        target.mkdir(parents=True, exist_ok=True)
        folder.rename(target / folder.name)
