"""What the user's checkout has that a fresh worktree lacks. Calls block."""

import glob
import re
from collections.abc import Sequence
from itertools import product
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from forge_tui.base.errors import Pause
from forge_tui.base.git import Git
from forge_tui.base.lock_files import LOCK_FILES
from forge_tui.base.text import count
from forge_tui.ecosystems.ecosystem import Ecosystem
from forge_tui.ecosystems.languages import ECOSYSTEMS
from forge_tui.ecosystems.languages.node.workspace_builds import workspace_builds
from forge_tui.ecosystems.languages.python import Python
from forge_tui.ecosystems.languages.python.managed_venvs import tox_venv

_MANIFESTS = tuple(name for ecosystem in ECOSYSTEMS for name in ecosystem.project_files)
_NOT_OWN_CODE = re.compile(r"(^|/)_*(tests?|testdata|examples?|fixtures?|samples?|vendor|third_party)(/|$)")
_MOST_MODULES = 200
_COMPILED = (".so", ".dylib", ".pyd", ".node", ".egg-info")


class CheckoutInventory(NamedTuple):
    """Paths are from the checkout's root."""

    manifests: dict[str, list[PurePosixPath]]  # For each of `_MANIFESTS`, the folders that have one, nearest first.
    python_modules: dict[str, str]  # The project's top-level modules, each with the folder that holds it.
    uses_python: bool
    venvs: list[str]
    node_modules: list[str]
    copies: list[str]
    ignored: list[str]
    uncommitted: list[str]
    packages: list[str]  # Other languages' installed folders, such as Composer's `vendor`.
    builds: list[str]  # Commands that build the packages which others of the workspace import.
    uses_tox: bool  # Whether only a venv of tox or nox can run the tests.

    def projects_of(self, ecosystem: Ecosystem) -> list[PurePosixPath]:
        """Returns the folders of a language's projects, nearest first."""
        folders = {folder for name in ecosystem.project_files for folder in self.manifests[name]}
        return sorted(folders, key=lambda folder: (len(folder.parts), folder))

    def absent_from(self, folder: Path) -> list[str]:
        """Sentences for the person, about files that a check might miss."""
        sources = [path for path in self.uncommitted if not (folder / path).exists()]
        return [f"The worktree lacks {_some(sources, 'uncommitted file')}."] if sources else []


def take_inventory(root: Path, copy_globs: Sequence[str]) -> CheckoutInventory:
    git = Git(root)
    tagged = git.fields("ls-files", "-ztco", "--exclude-standard", "--directory", "--no-empty-directory")
    tracked = {entry[2:] for entry in tagged if entry[0] != "?" and not git.is_sparse(entry)}
    uncommitted = [entry[2:].rstrip("/") for entry in tagged if entry[0] == "?"]
    ignored = untracked_paths(git, "-i", "--directory")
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
    manifests: dict[str, list[PurePosixPath]] = {name: [] for name in _MANIFESTS}
    for path in sorted((path for path in tracked if path.rpartition("/")[2] in manifests), key=_nearest_first):
        manifests[path.rpartition("/")[2]].append(PurePosixPath(path).parent)
    sources = [path for path in tracked if path.endswith(".py")]
    projects = [folder for name in Python.project_files for folder in manifests[name]]
    own_modules = _python_modules(sources, projects)
    packages = [path for path in _installed_folders(root, manifests, {*foreign}) if path not in copies]
    uses_python = bool(sources or projects)
    uses_tox = tox_venv(root) is not None
    builds = workspace_builds(root, ignored) if modules else []
    return CheckoutInventory(
        manifests, own_modules, uses_python, venvs, modules, copies, ignored, uncommitted, packages, builds, uses_tox
    )


def _installed_folders(root: Path, manifests: dict[str, list[PurePosixPath]], foreign: set[str]) -> list[str]:
    found: set[PurePosixPath] = set()
    for ecosystem in ECOSYSTEMS:
        projects = {folder for name in ecosystem.project_files for folder in manifests[name]}
        for project, pattern in product(projects, ecosystem.installed_folders):
            found.update(PurePosixPath(path.relative_to(root)) for path in (root / project).glob(f"{pattern}/"))
    return sorted(str(path) for path in found if not foreign.isdisjoint(map(str, (path, *path.parents))))


def untracked_paths(git: Git, *options: str) -> list[str]:
    return [path.rstrip("/") for path in git.fields("ls-files", "-z", "--others", "--exclude-standard", *options)]


def _nearest_first(path: str) -> tuple[int, str]:
    return path.count("/"), path


def _python_modules(sources: list[str], projects: list[PurePosixPath]) -> dict[str, str]:
    """Taken from the user's checkout, because a task must not be able to add a `pytest.py` and have it put first."""
    own = [PurePosixPath(), *(project for project in projects if not _NOT_OWN_CODE.search(str(project)))]
    roots = {str(root) for project in own for root in (project, project / "src", project / "lib")}
    modules: dict[str, str] = {}
    for path in sorted(sources, key=_nearest_first):
        root, _, name = path.removesuffix("/__init__.py").removesuffix(".py").rpartition("/")
        if name.isidentifier() and (root or ".") in roots and len(modules) < _MOST_MODULES:
            modules.setdefault(name, root or ".")
    return modules


def _is_build_product(path: PurePosixPath, tracked: set[str]) -> bool:
    """What installing the project leaves among its sources. Bundles and `dist` are not: they hold the old code."""
    if path.name in LOCK_FILES:
        return True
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
    more = ", …" if len(paths) > 3 else ""
    return f"{count(len(paths), noun)} of your checkout ({', '.join(paths[:3])}{more})"
