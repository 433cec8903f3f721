"""What the user's checkout has that a fresh worktree lacks. Calls block."""

import glob
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from forge_tui.base.errors import Pause
from forge_tui.base.git import Git
from forge_tui.base.text import count
from forge_tui.workspace.secret_files import is_secret

_COMPILED = (".so", ".dylib", ".pyd", ".node", ".egg-info")


class Survey(NamedTuple):
    """Paths are from the checkout's root."""

    tracked: set[str]
    venvs: list[str]
    node_modules: list[str]
    copies: list[str]
    ignored: list[str]
    uncommitted: list[str]

    def folders_with(self, *names: str) -> list[PurePosixPath]:
        """The folders that hold a tracked file of one of these names, nearest to the root first."""
        found = {PurePosixPath(path).parent for path in self.tracked if path.rpartition("/")[2] in names}
        return sorted(found, key=lambda folder: (len(folder.parts), folder))

    def absent_from(self, folder: Path) -> list[str]:
        """Sentences for the person, about files that a check might miss."""
        secrets = [path for path in self.ignored if is_secret(path) and not (folder / path).exists()]
        sources = [path for path in self.uncommitted if not (folder / path).exists()]
        advice = "If the checks need any, list them under `worktree.copy` in your prefs"
        notes = [f"The worktree lacks {_some(secrets, 'ignored file')}. {advice}."] if secrets else []
        return notes + ([f"The worktree lacks {_some(sources, 'uncommitted file')}."] if sources else [])


def take_survey(root: Path, copy_globs: Sequence[str]) -> Survey:
    git = Git(root)
    tracked = set(git.fields("ls-files", "-z"))
    uncommitted, ignored = untracked(git, "--directory", "--no-empty-directory"), untracked(git, "-i", "--directory")
    foreign = [path for path in sorted({*uncommitted, *ignored}) if path.partition("/")[0] != ".gsd"]
    venvs = [
        path for path in foreign if (root / path / "pyvenv.cfg").is_file() and (root / path / "bin/python").exists()
    ]
    modules = [path for path in foreign if PurePosixPath(path).name == "node_modules" and (root / path).is_dir()]
    modules = [path for path in modules if path.removesuffix("node_modules") + "package.json" in tracked]
    products = [path for path in ignored if _is_build_product(PurePosixPath(path), tracked)]
    matches = set(_matches(root, copy_globs)) - {*venvs, *modules}
    covered = {*matches, *venvs, *modules}
    listed = [path for path in matches if covered.isdisjoint(map(str, PurePosixPath(path).parents))]
    copies = sorted({*products, *(file for path in listed for file in _untracked_parts(git, path, tracked))})
    unexplained = set(foreign) - {*venvs, *modules}
    ignored, uncommitted = ([path for path in paths if path in unexplained] for paths in (ignored, uncommitted))
    return Survey(tracked, venvs, modules, copies, ignored, uncommitted)


def untracked(git: Git, *options: str) -> list[str]:
    return [path.rstrip("/") for path in git.fields("ls-files", "-z", "--others", "--exclude-standard", *options)]


def _is_build_product(path: PurePosixPath, tracked: set[str]) -> bool:
    """What installing the project leaves among its sources. Bundles and `dist` are not: they hold the old code."""
    if path.name == "Cargo.lock":
        return str(path.with_suffix(".toml")) in tracked
    in_package = path.suffix in (".py", ".pyi") and str(path.with_name("__init__.py")) in tracked
    return in_package or path.suffix in _COMPILED


def _matches(root: Path, globs: Sequence[str]) -> list[str]:
    paths = []
    for pattern in globs:
        if pattern.startswith(("/", "~")) or ".." in PurePosixPath(pattern).parts:
            message = f"`worktree.copy` names {pattern}, which is outside the checkout."
            raise Pause("environment", message, "Give a path from the repository's root, then resume.")
        found = glob.glob(pattern, root_dir=root, recursive=True, include_hidden=True)  # noqa: PTH207
        paths += [PurePosixPath(path) for path in found]
    return [str(path) for path in paths if not {".git", ".gsd"} & set(path.parts) and path.parts]


def _untracked_parts(git: Git, path: str, tracked: set[str]) -> list[str]:
    """A tracked file comes from git, so that the task's edit to it is committed."""
    if not (git.folder / path).is_dir() or (git.folder / path).is_symlink():
        return [] if path in tracked else [path]
    return [part.rstrip("/") for part in git.fields("ls-files", "-zo", "--directory", "--", f":(literal){path}")]


def _some(paths: Sequence[str], noun: str) -> str:
    return f"{count(len(paths), noun)} of your checkout ({', '.join(paths[:3])}{', …' * (len(paths) > 3)})"
