"""What an undo would do. Working it out changes no ref, and no file but those that were left half written."""

from collections.abc import Iterator
from typing import NamedTuple

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Git, Repo
from forge_tui.base.task_id import TaskId
from forge_tui.base.text import one_line
from forge_tui.git.crash_recovery import roll_back_interrupted_update
from forge_tui.git.snapshot import changed_files
from forge_tui.history.index import PastRun, read_run, run_summaries
from forge_tui.history.undo.changes import UndoableChange, chosen_turn, shipped_changes
from forge_tui.history.undo.restore_files import FileRestoration, plan_restoration
from forge_tui.history.undo.revert_tree import UNDO_BY_HAND, overlap_error, revert_in_tree, with_working_files
from forge_tui.journal.events import FileChange
from forge_tui.journal.pending_records import GSD_FOLDER
from forge_tui.journal.state import RunState
from forge_tui.journal.store import RunStore

_MOST_NAMED = 500  # More might not fit on a command line, so git is then asked about every file.


class UndoTarget(NamedTuple):
    """What to undo: a run, or one of its tasks or chat turns."""

    run_id: str
    task: str = ""
    turn: int | None = None


class UndoAction(NamedTuple):
    """One step of an undo, from the tree `now` to the tree `then`.

    For a branch they are its tips, where nothing means no branch.
    """

    change: UndoableChange
    now: str
    then: str
    files: list[FileChange]
    restoration: FileRestoration | None = None  # For exact copies, which have no trees.

    @property
    def is_empty(self) -> bool:
        return not self.restoration.delta if self.restoration else self.now == self.then


class UndoPlan(NamedTuple):
    """The steps of one undo, in order."""

    run_id: str
    redo: bool  # It takes back an earlier undo.
    moves: list[UndoAction]

    def patch(self, repo: Repo) -> str:
        """Returns the undo's diff, without the records, which would bury the code."""
        if restorations := [move.restoration for move in self.moves if move.restoration]:
            return "".join(restoration.patch for restoration in restorations).removesuffix("\n")
        steps = [(move.now, move.then) for move in self.moves if move.change.mode != "branch"]
        return "\n".join(repo.git.text("diff-tree", "-p", "-M", *step, "--", f":!{GSD_FOLDER}") for step in steps)


def find_undo_target(store: RunStore, name: str | None, turn: int | None = None) -> UndoTarget:
    """Returns the task that `name` is the id, start or last parts of, or else the run.

    With no name, it is the latest run that could write.
    """
    runs, wanted = run_summaries(store), (name or "").upper()
    if not name:
        latest = next((run.id for run in runs.values() if run.kind != "ask"), "")
        return UndoTarget(latest or store.find(None), turn=turn)
    tasks = {task: run.id for run in reversed(runs.values()) if run.kind != "ask" for task in run.tasks}
    last_parts = TaskId.parse(wanted).parts
    matches = [task for task in tasks if TaskId.parse(task.upper()).parts[-len(last_parts) :] == last_parts]
    if not matches and wanted.startswith("T-"):
        matches = [task for task in tasks if task.upper().startswith(wanted)]
    if len(matches) > 1:
        raise ForgeError(f"`{name}` could be {', '.join(matches[:5])}.", "Give the whole id.")
    return UndoTarget(tasks[matches[0]], matches[0], turn) if matches else UndoTarget(store.find(name), turn=turn)


def build_undo_plan(repo: Repo, target: UndoTarget) -> UndoPlan:
    roll_back_interrupted_update(repo)
    run = read_run(RunStore(repo), target.run_id)
    changes, redo = _still_to_do(run.state, _changes_of(repo, run, target))
    for change in changes:
        sides = () if change.mode == "files" else (change.before, change.after)
        if not all(repo.git.resolve(f"{side}^{{tree}}") for side in sides if side):
            raise ForgeError(
                f"git no longer has the files of “{one_line(change.title)}”.", "`forge-tui show` has its edits."
            )
    moves = [move for move in _actions(repo, changes) if not move.is_empty]
    if not moves:
        raise ForgeError(f"What run {target.run_id} changed has been taken back already.", "There is nothing to do.")
    return UndoPlan(target.run_id, redo, moves)


def _changes_of(repo: Repo, run: PastRun, target: UndoTarget) -> list[UndoableChange]:
    if changes := chosen_turn(run, target.turn) or shipped_changes(repo, run, run.state.tasks.get(target.task)):
        return changes
    if run.state.kind in ("guard", "review"):
        raise ForgeError(f"Run {target.run_id} only judged a change that others made.", "Take that back with git.")
    why = "changed no file" if run.state.status == "completed" else "has shipped nothing"
    raise ForgeError(
        f"{target.task or f'Run {target.run_id}'} {why}, so there is nothing to undo.", "See `forge-tui runs`."
    )


def _still_to_do(state: RunState, changes: list[UndoableChange]) -> tuple[list[UndoableChange], bool]:
    """Returns the changes that stand, newest first, or else the undos themselves.

    The flag says that it is the undos.
    """
    standing, undone = [], []
    for change in changes:
        key = (change.task, change.mode, change.turn)
        undos = [undo for undo in state.undos if (undo.task, undo.mode, undo.turn) == key]
        latest = change._replace(before=undos[-1].before, after=undos[-1].after) if undos else change
        if undos and change.mode == "files":
            latest = latest._replace(copies=(undos[-1].after,))
        if len(undos) % 2:
            undone.append(latest)
        elif not latest.is_empty:
            standing.append(latest)
    return (standing[::-1], False) if standing else (undone, True)


def _actions(repo: Repo, changes: list[UndoableChange]) -> Iterator[UndoAction]:
    """Yields the action that undoes each change.

    Each builds on the one before it in the same place: a branch, or the working files.
    """
    trees: dict[str, str] = {}
    for change in changes:
        if change.mode == "branch":
            yield _branch_action(repo, change)
            continue
        if change.mode == "files":
            restoration = plan_restoration(repo, change.copies)
            yield UndoAction(change, "", "", restoration.files, restoration)
            continue
        now = trees.get(change.branch) or _tree_now(repo, change, changes)
        then, conflicts = revert_in_tree(repo, change.before, change.after, now)
        if conflicts:
            raise overlap_error(
                conflicts, f"later commits on {change.branch}" if change.branch else "later edits", UNDO_BY_HAND
            )
        files = changed_files(repo.git, now, then)
        folder = repo.git.branch(change.branch).checkout if change.branch else None
        paths = {file.path for file in files}
        among = paths if len(paths) <= _MOST_NAMED else ()
        if folder and (edited := paths.intersection(Git(folder).uncommitted(*among))):
            raise overlap_error(
                edited, "your uncommitted files", "Commit them and try again; your edits will be spared."
            )
        trees[change.branch] = then
        yield UndoAction(change, now, then, files)


def _tree_now(repo: Repo, change: UndoableChange, changes: list[UndoableChange]) -> str:
    if not change.branch:
        steps = [(other.before, other.after) for other in changes if not other.branch]
        paths = {file.path for step in steps for file in changed_files(repo.git, *step)}
        return with_working_files(repo, change.after, paths)
    if tree := repo.git.resolve(f"refs/heads/{change.branch}^{{tree}}"):
        return tree
    raise ForgeError(f"The branch {change.branch} no longer exists.", "There is nothing to undo on it.")


def _branch_action(repo: Repo, change: UndoableChange) -> UndoAction:
    tip, folder = repo.git.branch(change.branch)
    if folder:
        raise ForgeError(f"{change.branch} is checked out in {folder}.", "Switch to another branch, and try again.")
    if tip != change.after:
        raise ForgeError(f"The branch {change.branch} has changed since, and is left alone.", "Move it with git.")
    return UndoAction(change, change.after, change.before, [])
