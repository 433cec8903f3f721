"""`undo`: previews or takes back a run, a task or a chat's turn."""

from pathlib import Path

from forge_tui.base.display.styled_lines import Line, Span, columns, paragraph
from forge_tui.base.errors import ForgeError
from forge_tui.base.git import find_repo
from forge_tui.base.text import count, head_and_tail, one_line, printable
from forge_tui.commands.spec import CommandReport
from forge_tui.history.undo.perform import kept_ref, perform_undo, plan_undo
from forge_tui.history.undo.plan import UndoAction, UndoPlan, find_undo_target
from forge_tui.journal.pending_records import GSD_FOLDER
from forge_tui.journal.store import RunStore
from forge_tui.present.transcript import diff_lines

_PATCH_CHARACTERS = 20_000
_VERBS = {"added": "restore", "changed": "change", "deleted": "remove"}


def undo(folder: Path, name: str | None = None, turn: str | None = None, yes: bool = False) -> CommandReport:
    if turn is not None and not (turn.isdecimal() and len(turn) < 10):
        raise ForgeError(f"`{one_line(turn, 20)}` is not the number of a turn.", "The first is --turn 1.")
    repo = find_repo(folder)
    target = find_undo_target(RunStore(repo), name, int(turn) if turn else None)
    plan = perform_undo(repo, target) if yes else plan_undo(repo, target)
    number = plan.moves[0].change.turn
    again = f"undo {target.task or target.run_id}{f' --turn {number}' if number else ''} --yes"
    patch = plan.patch(repo)
    if yes:
        lines = [*undo_plan_lines(plan), *paragraph(f"Done. To take this back: {again}", "good")]
    else:
        shown = diff_lines(head_and_tail(printable(patch), _PATCH_CHARACTERS))
        lines = [*shown, *([[]] if shown else []), *undo_plan_lines(plan)]
        lines += paragraph(f"Nothing has changed yet. To go ahead: {again}", "accent")
    files = sorted({file.path for move in plan.moves for file in move.files})
    data = {"run_id": plan.run_id, "applied": yes, "redo": plan.redo, "changed_files": files, "patch": patch}
    return CommandReport(lines, data)


def undo_plan_lines(plan: UndoPlan) -> list[Line]:
    lines: list[Line] = []
    for move in plan.moves:
        change = move.change
        what = f"turn {change.turn}" if change.turn else change.task
        lines.append([Span(f"{'Bring back' if plan.redo else 'Undo'} {what}: ", "title"), Span(one_line(change.title))])
        lines += paragraph(_how(plan, move), "muted", "  ")
        records = {file.path for file in move.files if file.path.startswith(f"{GSD_FOLDER}/")}
        lines += columns(
            [
                Span(f"  {_VERBS[file.status]}", "accent"),
                Span(one_line(file.path, 200)),
                Span(f"+{file.added:,} −{file.removed:,}", "muted"),
            ]
            for file in move.files
            if file.path not in records
        )
        lines += paragraph(f"with {count(len(records), 'record')} in {GSD_FOLDER}/" if records else "", "muted", "  ")
        for path, copy in move.restoration.spared.items() if move.restoration else ():
            earlier = f" As it was before the turn: {copy}" if copy else ""
            lines += paragraph(f"{one_line(path, 200)} has changed again since, and stays.{earlier}", "warn", "  ")
    return lines


def _how(plan: UndoPlan, move: UndoAction) -> str:
    branch = move.change.branch
    if move.change.mode == "branch":
        return f"by moving the branch {branch} {'to' if move.now else 'back from'} {kept_ref(plan, move)}"
    return f"by a new commit on {branch}" if branch else "in your working files"
