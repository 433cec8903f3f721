"""What is kept for the person outside any branch: refs, and folders for the files that no ref may hold. Calls block."""

import re
import shutil
import threading
import time
from collections.abc import Collection, Iterable
from pathlib import Path

from forge_tui.base.digests import digest
from forge_tui.base.git import Git, Repo
from forge_tui.journal.store import RUN_REFS

KEPT_REFS = "refs/forge-tui/kept"
_TREES = "refs/forge-tui/trees"
_NO_REF = ""  # As the old value of a ref, it refuses to replace what an earlier process has pinned.
_RUN_ID = re.compile(r"\d{8}-\d{9}-[0-9a-f]{4}")


def kept_folder(repo: Repo, name: str) -> Path:
    """Returns the folder for the files that go with the kept ref of that name."""
    return repo.private_folder / "kept" / name.removeprefix(f"{KEPT_REFS}/")


def keep_files(source: Path, paths: Iterable[str], folder: Path, *, move: bool) -> None:
    """Puts files and whole folders into `folder`, under the same names. Links stay links."""
    for path in paths:
        original, copy = source / path, folder / path
        if not (original.is_symlink() or original.exists()):  # It went with a folder above it.
            continue
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        copy.parent.mkdir(parents=True, exist_ok=True)
        if move and not copy.exists():
            shutil.move(original, copy)
        elif original.is_dir() and not original.is_symlink():
            shutil.copytree(original, copy, symlinks=True, dirs_exist_ok=True)
        else:
            copy.unlink(missing_ok=True)
            shutil.copy2(original, copy, follow_symlinks=False)


class SnapshotPins:
    """Keeps one task's snapshots from `git gc`, under a ref to a tree of them. `git log --all` does not show it."""

    def __init__(self, git: Git, run_id: str, task: str) -> None:
        self._git, self._ref = git, f"{_TREES}/{run_id}-{digest(task)[:8]}"
        self._trees: set[str] = set()
        self._lock = threading.Lock()

    def add(self, tree: str) -> None:
        with self._lock:
            if tree in self._trees:
                return
            if self._trees or not self._git.succeeds("update-ref", self._ref, self._tree_of({tree}), _NO_REF):
                known = self._trees or set(self._git.answer("ls-tree", "--name-only", self._ref).split())
                self._git.raw("update-ref", self._ref, self._tree_of(known | {tree}))
                self._trees = known
            self._trees.add(tree)

    def _tree_of(self, trees: set[str]) -> str:
        return self._git.text("mktree", feed="".join(f"040000 tree {one}\t{one}\n" for one in trees).encode())


def find_expired(repo: Repo, going: Collection[str], staying: Collection[str], before: float) -> list[str]:
    """Returns the refs and folders of the runs `going`, and those of no run that are older than `before`."""
    listed = repo.git.text("for-each-ref", "--format=%(refname) %(creatordate:unix)", KEPT_REFS, _TREES, RUN_REFS)
    made = {}
    for line in listed.splitlines():
        ref, _, seconds = line.partition(" ")
        made[ref] = float(seconds or 0)  # A ref to a tree has no date.
    made |= {str(folder): folder.stat().st_mtime for folder in kept_folder(repo, "").glob("*")}
    names = []
    for name, date in made.items():
        owner = next(iter(_RUN_ID.findall(name.rpartition("/")[2])), "")
        is_orphan = not name.startswith(RUN_REFS) and owner not in staying and date < before
        if owner in going or is_orphan:
            names.append(name)
    return names


def is_kept_work(name: str) -> bool:
    """Whether a name from `find_expired` may hold the only copy of something, unlike our own book-keeping."""
    return not name.startswith((_TREES, RUN_REFS))


def delete_expired(repo: Repo, names: Collection[str]) -> None:
    """Deletes what `find_expired` returned."""
    orders = "".join(f"delete {name}\n" for name in names if name.startswith("refs/"))
    repo.git.raw("update-ref", "--stdin", feed=orders.encode())
    for name in names:
        if not name.startswith("refs/"):
            shutil.rmtree(name, ignore_errors=True)


def dated_name(commit: str) -> str:
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{commit[:7]}"
