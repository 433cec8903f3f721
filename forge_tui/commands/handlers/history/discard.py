"""`discard`: gives up a run, keeps its work under a ref and frees its disk."""

from pathlib import Path

from forge_tui.base.display.styled_lines import Line, Span, columns, paragraph
from forge_tui.base.git import find_repo
from forge_tui.base.text import count, one_line
from forge_tui.commands.spec import CommandReport
from forge_tui.git.kept_work import KEPT_REFS
from forge_tui.history.discard import DiscardPlan, discard_run, plan_discard
from forge_tui.journal.events import TreeChanged
from forge_tui.journal.store import RunStore


def discard(folder: Path, run: str | None = None, yes: bool = False) -> CommandReport:
    repo = find_repo(folder)
    run_id = RunStore(repo).find(run)
    found, kept = discard_run(repo, run_id) if yes else (plan_discard(repo, run_id), [])
    lines = leftover_lines(found)
    if yes:
        lines += paragraph("Discarded. Its work is kept as:" if kept else "Discarded.", "good")
        lines += [[Span(f"  {name}", "accent")] for name in kept]
        if ref := next((name for name in kept if name.startswith(KEPT_REFS)), ""):
            lines += paragraph(f"To take it up by hand: git switch -c rescued {ref}", "muted")
    else:
        lines += paragraph(kept_work_notice(found), "muted")
        lines += paragraph(f"Nothing has changed yet. To go ahead: discard {run_id} --yes", "accent")
    worktrees = [task.place.folder for task in found.worktrees]
    data = {"run_id": run_id, "applied": yes, "kept": kept, "worktrees": worktrees, "branches": found.branches}
    return CommandReport(lines, data)


def leftover_lines(found: DiscardPlan) -> list[Line]:
    rows = [
        *(("remove", f"the worktree of {task.name}, {_size(task.changes)}") for task in found.worktrees),
        *(("remove", f"the branch {branch}") for branch in found.branches),
        *(("release", f"the milestone {name}") for name in found.milestones),
        *(("release", f"the backlog item {name}") for name in found.items),
    ]
    heading = [Span(f"Discard run {found.state.id}: ", "title"), Span(one_line(found.state.request, 80))]
    return [heading, *columns([Span(f"  {verb}", "accent"), Span(one_line(what, 200))] for verb, what in rows)]


def kept_work_notice(found: DiscardPlan) -> str:
    if found.state.is_talk:
        return "It cannot be resumed afterwards. What it did to your files stays, and `undo` still takes that back."
    return f"It cannot be resumed afterwards. What has shipped stays, and the rest is kept under {KEPT_REFS}/."


def _size(changes: TreeChanged | None) -> str:
    return f"with {count(len(changes.files), 'changed file')}" if changes and changes.files else "with no change"
