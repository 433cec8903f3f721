"""What an undo would do. Working it out changes no ref, and no file but those that were left half written."""

from collections.abc import Iterator
from typing import NamedTuple

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Git, Repo
from forge_tui.base.text import one_line
from forge_tui.runs.events import FileChange
from forge_tui.runs.index import PastRun, read_run, summaries
from forge_tui.runs.records import GSD
from forge_tui.runs.state import RunState
from forge_tui.runs.store import RunStore
from forge_tui.workspace.snapshot import changed_files
from forge_tui.workspace.torn import mend
from forge_tui.workspace.undo.changes import Undoable, chosen_turn, shipped_changes
from forge_tui.workspace.undo.files import Restoration, plan_restoration
from forge_tui.workspace.undo.merging import BY_HAND, overlap, take_back, with_working_files

_MOST_NAMED = 500  # More might not fit on a command line, so git is then asked about every file.


class Target(NamedTuple):
    run_id: str
    task: str = ""
    turn: int | None = None


class Move(NamedTuple):
    """From the tree `now` to the tree `then`; for a branch, from one tip to another, where nothing means no branch."""

    change: Undoable
    now: str
    then: str
    files: list[FileChange]
    restoration: Restoration | None = None  # For exact copies, which have no trees.

    @property
    def is_empty(self) -> bool:
        return not self.restoration.delta if self.restoration else self.now == self.then


class Plan(NamedTuple):
    run_id: str
    redo: bool  # It takes back an earlier undo.
    moves: list[Move]

    def patch(self, repo: Repo) -> str:
        """Of the code alone, which the records would bury."""
        if restorations := [move.restoration for move in self.moves if move.restoration]:
            return "".join(restoration.patch for restoration in restorations).removesuffix("\n")
        steps = [(move.now, move.then) for move in self.moves if move.change.mode != "branch"]
        return "\n".join(repo.git.text("diff-tree", "-p", "-M", *step, "--", f":!{GSD}") for step in steps)


def find_target(store: RunStore, name: str | None, turn: int | None = None) -> Target:
    """A task by its id, its start or its last parts; or else a run. By default, the latest that could write."""
    runs, wanted = summaries(store), (name or "").upper()
    if not name:
        return Target(next((run.id for run in runs.values() if run.kind != "ask"), "") or store.find(None), turn=turn)
    tasks = {task: run.id for run in reversed(runs.values()) if run.kind != "ask" for task in run.tasks}
    matches = [task for task in tasks if f"/{task.upper()}".endswith(f"/{wanted}")]
    if not matches and wanted.startswith("T-"):
        matches = [task for task in tasks if task.upper().startswith(wanted)]
    if len(matches) > 1:
        raise ForgeError(f"`{name}` could be {', '.join(matches[:5])}.", "Give the whole id.")
    return Target(tasks[matches[0]], matches[0], turn) if matches else Target(store.find(name), turn=turn)


def make_plan(repo: Repo, target: Target) -> Plan:
    mend(repo)
    run = read_run(RunStore(repo), target.run_id)
    changes, redo = _still_to_do(run.state, _changes_of(repo, run, target))
    for change in changes:
        sides = () if change.mode == "files" else (change.before, change.after)
        if not all(repo.git.resolve(f"{side}^{{tree}}") for side in sides if side):
            raise ForgeError(
                f"git no longer has the files of “{one_line(change.title)}”.", "`forge-tui show` has its edits."
            )
    moves = [move for move in _moves(repo, changes) if not move.is_empty]
    if not moves:
        raise ForgeError(f"What run {target.run_id} changed has been taken back already.", "There is nothing to do.")
    return Plan(target.run_id, redo, moves)


def _changes_of(repo: Repo, run: PastRun, target: Target) -> list[Undoable]:
    if changes := chosen_turn(run, target.turn) or shipped_changes(repo, run, run.state.tasks.get(target.task)):
        return changes
    why = "changed no file" if run.state.status == "completed" else "has shipped nothing"
    raise ForgeError(
        f"{target.task or f'Run {target.run_id}'} {why}, so there is nothing to undo.", "See `forge-tui runs`."
    )


def _still_to_do(state: RunState, changes: list[Undoable]) -> tuple[list[Undoable], bool]:
    """The changes that stand, newest first. If none does, the undos themselves."""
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


def _moves(repo: Repo, changes: list[Undoable]) -> Iterator[Move]:
    """Each builds on the one before it in the same place: a branch, or the working files."""
    trees: dict[str, str] = {}
    for change in changes:
        if change.mode == "branch":
            yield _branch_move(repo, change)
            continue
        if change.mode == "files":
            restoration = plan_restoration(repo, change.copies)
            yield Move(change, "", "", restoration.files, restoration)
            continue
        now = trees.get(change.branch) or _tree_now(repo, change, changes)
        then, conflicts = take_back(repo, change.before, change.after, now)
        if conflicts:
            raise overlap(conflicts, f"later commits on {change.branch}" if change.branch else "later edits", BY_HAND)
        files = changed_files(repo.git, now, then)
        folder = repo.git.branch(change.branch).checkout if change.branch else None
        paths = {file.path for file in files}
        among = paths if len(paths) <= _MOST_NAMED else ()
        if folder and (edited := paths.intersection(Git(folder).uncommitted(*among))):
            raise overlap(edited, "your uncommitted files", "Commit them and try again; your edits will be spared.")
        trees[change.branch] = then
        yield Move(change, now, then, files)


def _tree_now(repo: Repo, change: Undoable, changes: list[Undoable]) -> str:
    if not change.branch:
        steps = [(other.before, other.after) for other in changes if not other.branch]
        paths = {file.path for step in steps for file in changed_files(repo.git, *step)}
        return with_working_files(repo, change.after, paths)
    if tree := repo.git.resolve(f"refs/heads/{change.branch}^{{tree}}"):
        return tree
    raise ForgeError(f"The branch {change.branch} no longer exists.", "There is nothing to undo on it.")


def _branch_move(repo: Repo, change: Undoable) -> Move:
    tip, folder = repo.git.branch(change.branch)
    if folder:
        raise ForgeError(f"{change.branch} is checked out in {folder}.", "Switch to another branch, and try again.")
    if tip != change.after:
        raise ForgeError(f"The branch {change.branch} has changed since, and is left alone.", "Move it with git.")
    return Move(change, change.after, change.before, [])
