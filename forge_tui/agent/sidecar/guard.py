"""Finding and undoing what a CLI did to a folder. Everything here runs git, so call it from a thread."""

from pathlib import Path

from msgspec import Struct

from forge_tui.base.git import Git, Repo
from forge_tui.base.text import one_line
from forge_tui.git.copies import remove_path
from forge_tui.git.snapshot import ignored_paths, keep_snapshot, take_snapshot
from forge_tui.git.trees import empty_tree
from forge_tui.git.worktree import Worktree
from forge_tui.journal.events import TaskLocation

_RECORDS = ".gsd"


class FolderState(Struct):
    """A folder's files and git state at one moment."""

    head: str
    branch: str
    tree: str
    outside: list[str]  # Paths that exist and are in no tree: ignored ones, and those left out of commits.
    records: dict[str, int]  # The files in `.gsd/` that are not as committed, and when each was written.


class SidecarGuard:
    """Watches the folder that a CLI works in. In the user's checkout it undoes nothing: a change may be theirs."""

    def __init__(self, repo: Repo, place: TaskLocation) -> None:
        self.folder = Path(place.folder)
        self.is_checkout = not place.branch or self.folder.resolve() == repo.root.resolve()
        self._git, self._worktree = Git(self.folder), Worktree(repo, place)
        self._base = place.base

    def read_state(self) -> FolderState:
        git = self._git
        snapshot = take_snapshot(self.folder, self._base or empty_tree(git))
        outside = [] if self.is_checkout else [*snapshot.left_out, *ignored_paths(self.folder)]
        return FolderState(git.resolve("HEAD"), git.current_branch(), snapshot.tree, outside, self._records())

    def undo_forbidden(self, start: FolderState, after: FolderState) -> list[str]:
        """Undoes commits and writes to `.gsd/`. Returns sentences about it, which go on from the CLI's name."""
        moved = (start.head, start.branch) != (after.head, after.branch)
        if self.is_checkout:
            changed = (["HEAD"] if moved else []) + _differing(start.records, after.records)
            if not changed:
                return []
            return [f"ran while {_named(changed)} changed in your checkout. If that was not you, look."]
        said = []
        if moved:
            kept = "".join(f" The commit is kept as {ref}." for ref in self._worktree.point_at(start.head))
            said.append(f"made a commit or changed branch. That is undone, and its files go through the gate.{kept}")
        if records := _differing(start.records, self._records() if moved else after.records):
            kept = keep_snapshot(self.folder, "Written in .gsd/ by a sidecar", [_RECORDS])
            self._restore_records()
            said.append(f"wrote {_named(records)}, where only forge-tui writes. That is undone, and kept as {kept}.")
        if new := [path for path in _new_outside(start, after) if path.partition("/")[0] != _RECORDS]:
            said.append(f"made {_named(new)}, which git ignores or no commit takes. The checks do not see that.")
        return said

    def roll_back(self, start: FolderState) -> str:
        """Returns the folder to `start`, and gives the ref that keeps what was there."""
        if self.is_checkout or (now := self.read_state()) == start:
            return ""
        new = _new_outside(start, now)
        kept = keep_snapshot(self.folder, "Left by a sidecar that failed", [*new, _RECORDS])
        for path in new:
            # A repository's files are in no ref of ours, and a submodule is not the sidecar's.
            if not (self.folder / path / ".git").exists():
                remove_path(self.folder / path)
        self._worktree.point_at(start.head, now.tree)  # With its files in the index, git removes the new ones.
        self._worktree.load(start.tree)
        self._restore_records()
        self._worktree.point_at(start.head)
        return kept

    def _records(self) -> dict[str, int]:
        entries = self._git.fields("status", "--porcelain", "-z", "--no-renames", "--ignored", "-uall", "--", _RECORDS)
        files = {entry[3:]: self.folder / entry[3:] for entry in entries}
        return {name: file.stat().st_mtime_ns if file.exists() else 0 for name, file in files.items()}

    def _restore_records(self) -> None:
        remove_path(self.folder / _RECORDS)
        self._git.run("checkout", self._base, "--", _RECORDS)


def _differing(before: dict[str, int], after: dict[str, int]) -> list[str]:
    return sorted({path for path, _ in before.items() ^ after.items()})


def _new_outside(before: FolderState, after: FolderState) -> list[str]:
    return sorted(set(after.outside) - set(before.outside))


def _named(paths: list[str]) -> str:
    return one_line(", ".join(paths), 300)
