"""What another program did to a folder, read from the files and from git. Every call blocks."""

import shutil
from pathlib import Path

from msgspec import Struct

from forge_tui.base.git import Git, Repo
from forge_tui.base.text import one_line
from forge_tui.runs.events import Place
from forge_tui.workspace.snapshot import ignored_paths, keep_snapshot, take_snapshot
from forge_tui.workspace.trees import empty_tree
from forge_tui.workspace.worktree import Worktree

_RECORDS = ".gsd"


class Look(Struct):
    head: str
    branch: str
    tree: str
    outside: list[str]  # Paths that exist and are in no tree: ignored ones, and those left out of commits.
    records: dict[str, tuple[int, int]]  # When each file in `.gsd/` was written, and its size.


class Custody:
    """In the user's own checkout nothing is ever undone, since a change there may be theirs."""

    def __init__(self, repo: Repo, place: Place) -> None:
        self.folder = Path(place.folder)
        self.is_checkout = not place.branch
        self._git, self._worktree = Git(self.folder), Worktree(repo, place)
        self._base = place.base

    def look(self) -> Look:
        git = self._git
        snapshot = take_snapshot(self.folder, self._base or empty_tree(git))
        files = (path for path in (self.folder / _RECORDS).rglob("*") if path.is_symlink() or path.is_file())
        records = {
            str(path.relative_to(self.folder)): (path.lstat().st_mtime_ns, path.lstat().st_size) for path in files
        }
        outside = [] if self.is_checkout else [*snapshot.left_out, *ignored_paths(self.folder)]
        return Look(git.resolve("HEAD"), git.current_branch(), snapshot.tree, outside, records)

    def settle(self, before: Look, after: Look, *, writes: bool) -> list[str]:
        """Undoes what is never a worker's to do. Returns sentences that go on from its name."""
        moved = (before.head, before.branch) != (after.head, after.branch)
        records = sorted({path for path, _ in before.records.items() ^ after.records.items()})
        if self.is_checkout:
            changes = {"HEAD": moved, _named(records): records, "its files": not writes and before.tree != after.tree}
            changed = [what for what, has_changed in changes.items() if has_changed]
            return (
                [f"ran while your checkout changed: {', '.join(changed)}. If that was not you, look."]
                if changed
                else []
            )
        said = []
        if moved:
            kept = "".join(f" The commit is kept as {ref}." for ref in self._worktree.point_at(before.head))
            said.append(f"made a commit or changed branch. That is undone, and its files go through the gate.{kept}")
        if records:
            kept = keep_snapshot(self.folder, "Written in .gsd/ by a sidecar", [_RECORDS])
            self._restore_records()
            said.append(f"wrote {_named(records)}, where only forge-tui writes. That is undone, and kept as {kept}.")
        if new := [path for path in _new_outside(before, after) if path.partition("/")[0] != _RECORDS]:
            said.append(f"made {_named(new)}, which git ignores or no commit takes. The checks do not see that.")
        return said

    def take_back(self, start: Look, before: Look) -> str:
        """Returns the files to `start`, and HEAD to where it was `before`. Gives the ref that keeps what was there."""
        now = self.look()
        new = _new_outside(start, now)
        has_changed = (now.tree, now.records, now.head, now.branch) != (
            start.tree,
            before.records,
            before.head,
            before.branch,
        )
        if self.is_checkout or not (has_changed or new):
            return ""
        kept = keep_snapshot(self.folder, "Left by a sidecar that failed", [*new, _RECORDS])
        for path in new:
            # A repository's files are in no ref of ours, and a submodule is not the sidecar's.
            if not (self.folder / path / ".git").exists():
                _remove(self.folder / path)
        self._worktree.point_at(before.head, now.tree)  # With its files in the index, git removes the new ones.
        self._worktree.load(start.tree)
        self._restore_records()
        self._worktree.point_at(before.head)
        return kept

    def _restore_records(self) -> None:
        _remove(self.folder / _RECORDS)
        self._git.run("checkout", "HEAD", "--", _RECORDS)


def _new_outside(before: Look, after: Look) -> list[str]:
    return sorted(set(after.outside) - set(before.outside))


def _named(paths: list[str]) -> str:
    return one_line(", ".join(paths), 300)


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
