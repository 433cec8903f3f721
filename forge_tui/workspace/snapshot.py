"""A folder's files as a git tree, taken without touching its index."""

import shutil
import tempfile
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from forge_tui.base.git import Git, Repo, nul_separated
from forge_tui.base.secret_files import is_secret
from forge_tui.runs.events import FileChange
from forge_tui.workspace.trees import internal_commit

MAX_NEW_FILE_BYTES = 20 * 1024 * 1024
REPOSITORY = "is a git repository of its own"
DEPENDENCIES = "holds installed dependencies"
_CACHE_NAMES = frozenset({"__pycache__", ".pytest_cache", ".hypothesis", ".coverage", ".DS_Store", ".eslintcache"})
_STATUS: dict[str, Literal["added", "deleted"]] = {"A": "added", "D": "deleted"}


class Snapshot(NamedTuple):
    tree: str
    files: list[FileChange]
    left_out: dict[str, str]


def take_snapshot(folder: Path, base: str, skip: Collection[str] = ()) -> Snapshot:
    """What would be committed, set against `base`. `.gsd/` is as `base` has it, since only we write there."""
    screen = _Screen(folder, skip)
    with _scratch_index(folder) as git:
        _add_changes(git, screen)
        tree = git.text("write-tree")
        files = changed_files(git, base, tree)
        # What was staged or committed by hand did not pass the screen above.
        unwanted = [
            file.path for file in files if _is_record(file.path) or (file.status == "added" and screen.bars(file.path))
        ]
        if unwanted:
            git.raw("reset", "-q", base, "--pathspec-from-file=-", "--pathspec-file-nul", feed=nul_separated(unwanted))
            tree = git.text("write-tree")
            files = changed_files(git, base, tree)
    return Snapshot(tree, files, screen.left_out)


def keep_snapshot(folder: Path, label: str, ignored: Collection[str] = ()) -> str:
    """Saves HEAD, all that is not ignored, and the paths in `ignored` under a new ref, and returns the ref."""
    with _scratch_index(folder) as git:
        git.run("add", "--all", "--ignore-errors")
        if present := [path for path in ignored if (folder / path).exists()]:
            git.run("add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul", feed=nul_separated(present))
        commit = internal_commit(git, git.text("write-tree"), git.resolve("HEAD"), label)
    ref = f"refs/forge-tui/kept/{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{commit[:7]}"
    Git(folder).raw("update-ref", ref, commit)
    return ref


def ignored_paths(folder: Path) -> list[str]:
    """The files and whole folders that git ignores, without caches and installed dependencies."""
    screen = _Screen(folder, ())
    listed = Git(folder).fields("status", "--porcelain", "-z", "--ignored=matching", "-unormal", "--no-renames")
    paths = [entry[3:].removesuffix("/") for entry in listed if entry.startswith("!!")]
    return [path for path in paths if not screen.bars(path) or screen.left_out.get(path, DEPENDENCIES) != DEPENDENCIES]


def has_edits(repo: Repo) -> bool:
    """Whether the checkout has uncommitted edits that a task could start from."""
    screen = _Screen(repo.root, ())
    return any(not _is_record(path) for path in _changed_paths(repo.git, screen, staged=True))


def changed_files(git: Git, old: str, new: str) -> list[FileChange]:
    fields = git.fields("diff-tree", "-r", "-z", "--no-renames", "--raw", "--numstat", old, new)
    number = len(fields) // 3
    files = []
    for raw, counts in zip(fields[: 2 * number : 2], fields[2 * number :], strict=True):
        added, removed, path = counts.split("\t", 2)
        lines = [int(amount) if amount.isdigit() else 0 for amount in (added, removed)]  # A binary file has `-`.
        files.append(FileChange(path, _STATUS.get(raw[-1], "changed"), *lines))
    return files


@contextmanager
def _scratch_index(folder: Path) -> Iterator[Git]:
    """A copy of the real index, whose timestamps spare git from reading every file."""
    real = Git(folder).own_folder / "index"
    with tempfile.TemporaryDirectory(prefix="forge-tui-index-") as scratch:
        index = Path(scratch, "index")
        if real.exists():
            shutil.copy2(real, index)
        yield Git(folder, {"GIT_INDEX_FILE": str(index), "GIT_LITERAL_PATHSPECS": "1"})


def _add_changes(git: Git, screen: "_Screen") -> None:
    if paths := [path for path in _changed_paths(git, screen) if not _is_record(path)]:
        git.raw("update-index", "--add", "--remove", "--replace", "-z", "--stdin", feed=nul_separated(paths))


def _changed_paths(git: Git, screen: "_Screen", *, staged: bool = False) -> Iterator[str]:
    for entry in git.fields("status", "--porcelain=v2", "-z", "--untracked-files=all", "--no-renames"):
        if entry[0] == "?":
            if not screen.bars(entry[2:]):
                yield entry[2:]
        elif entry[0] in "1u":
            _, states, submodule, *_, path = entry.split(" ", 8 if entry[0] == "1" else 10)
            if submodule[0] == "S" and states[1] != "D":
                screen.left_out[path] = REPOSITORY
            elif staged or states[1] != ".":
                yield path


def _is_record(path: str) -> bool:
    return path.partition("/")[0] == ".gsd"


class _Screen:
    """Decides which new files stay out of a commit, and remembers those that a person should hear about."""

    def __init__(self, folder: Path, skip: Collection[str]) -> None:
        self.left_out: dict[str, str] = {}
        self._folder = folder
        self._barred = dict.fromkeys(skip, True)

    def bars(self, path: str) -> bool:
        new = PurePosixPath(path)
        return any(self._bars_one(str(part)) for part in [*reversed(new.parents[:-1]), new])

    def _bars_one(self, path: str) -> bool:
        if path not in self._barred:
            reason = self._reason(self._folder / path, path)
            self._barred[path] = reason is not None
            if reason:
                self.left_out[path] = reason
        return self._barred[path]

    def _reason(self, file: Path, path: str) -> str | None:
        """Nothing to say about a cache; None for a file that belongs."""
        if file.name in _CACHE_NAMES or file.suffix in (".pyc", ".egg-info") or file.match(".forge-tui-*.draft"):
            return ""
        if file.name == "node_modules" or (file / "pyvenv.cfg").exists():
            return DEPENDENCIES
        if (file / "CACHEDIR.TAG").exists():
            return ""
        if (file / ".git").exists() and not file.is_symlink():
            return REPOSITORY
        if not file.is_dir() and is_secret(path):
            return "looks like a secret"
        if file.is_file() and file.lstat().st_size > MAX_NEW_FILE_BYTES:
            return f"is larger than {MAX_NEW_FILE_BYTES >> 20} MB"
        return None
