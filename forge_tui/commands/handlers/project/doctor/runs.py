"""Examines the runs' journals, and the worktrees that runs have left behind."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import find_repo_or_none
from forge_tui.base.text import count
from forge_tui.commands.handlers.project.doctor.diagnosis import Diagnosis
from forge_tui.git.left_out.commit_filter import DEPENDENCIES
from forge_tui.git.snapshot import keep_snapshot, take_snapshot
from forge_tui.git.worktree import Worktree, worktrees_folder
from forge_tui.journal.events import TaskLocation
from forge_tui.journal.file import JOURNAL_FILE
from forge_tui.journal.open_milestones import open_milestones
from forge_tui.journal.store import RunStore

_RUNS_READ = 50
_REPLACEABLE = {"node_modules", "__pycache__"}
_MARKERS = ("CACHEDIR.TAG", "pyvenv.cfg")  # In a cache, and in a virtual environment.


def diagnose_journals(root: Path) -> Iterator[Diagnosis]:
    if not (repo := find_repo_or_none(root)):
        return
    store = RunStore(repo)
    states = [store.load(run_id) for run_id in store.ids()[:_RUNS_READ]]
    damaged = [state for state in states if state.damaged_lines and state.status != "running"]
    for state in damaged:
        place = f"{store.folder / state.id / JOURNAL_FILE}:{state.damaged_lines[0]}"
        yield Diagnosis("warning", f"{place}: this record is damaged. The good ones are still read.")
    if not damaged:
        yield Diagnosis("ok", f"No damage in the latest {count(len(states), 'journal')}." if states else "None yet.")


def diagnose_worktrees(root: Path) -> Iterator[Diagnosis]:
    """Yields the worktrees that are left over. One that a run may still come back to is not."""
    if not (repo := find_repo_or_none(root)):
        return
    store, ours = RunStore(repo), worktrees_folder(repo)
    homes = {*ours.glob("*/"), *(folder.parent for folder in repo.git.checkouts() if folder.parent.parent == ours)}
    for home in sorted(homes):
        run_id = home.name.partition("+")[0]
        if run_id in open_milestones(repo).values():  # Between two uses of `next`, its run reads as completed.
            status = "paused"
        else:
            status = store.load(run_id).status if store.stamp(run_id) else "completed"
        if status == "running" or store.holder(run_id):
            yield Diagnosis("ok", f"Run {run_id} is at work in its worktree.")
        elif status == "completed":
            worktree = Worktree(repo, TaskLocation(str(home / "work"), ""))
            yield Diagnosis("warning", f"{worktree.folder} is left over.", partial(_remove, worktree))
        else:
            yield Diagnosis("ok", f"A {status} run keeps the worktree {home.name}: forge-tui resume {run_id}")
    if not homes:
        yield Diagnosis("ok", "None is left over.")


def _remove(worktree: Worktree) -> str:
    """Removes a worktree, but not its branch. Its work is first saved under a ref, or else it stays."""
    kept = ""
    if any(worktree.folder.glob("*")):
        if not (worktree.folder / ".git").exists() or not (head := worktree.git.resolve("HEAD")):
            raise ForgeError("It stays, because git cannot tell what is in it.", "Look through it and delete it.")
        if precious := _only_here(worktree, head):
            raise ForgeError(f"It stays, because only it has {', '.join(precious[:5])}.", "Move or delete that first.")
        on_a_branch = worktree.git.answer("for-each-ref", "--count=1", "--contains", head, "refs/heads")
        if worktree.git.text("status", "--porcelain", "--untracked-files=normal") or not on_a_branch:
            kept = f" Its work is kept as {keep_snapshot(worktree.folder, 'Left in the worktree')}."
    worktree.remove()
    return f"Removed {worktree.folder}.{kept}"


def _only_here(worktree: Worktree, head: str) -> list[str]:
    """Returns the files that no snapshot would hold, and that no tool can make again."""
    left_out = take_snapshot(worktree.folder, head).left_out
    ignored = worktree.git.fields("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    return [
        *(path for path, reason in left_out.items() if reason != DEPENDENCIES),
        *(path for path in ignored if not _is_replaceable(worktree.folder, Path(path))),
    ]


def _is_replaceable(top: Path, path: Path) -> bool:
    is_marked = any((top / part / marker).exists() for part in (path, *path.parents[:-1]) for marker in _MARKERS)
    return is_marked or (top / path).is_symlink() or not _REPLACEABLE.isdisjoint(path.parts)
