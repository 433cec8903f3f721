"""One folder's view of the user's environment. Calls block, and each can be repeated after a crash."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec

from forge_tui.base.digests import digest
from forge_tui.base.files import write_atomically
from forge_tui.base.folders import cache_folder
from forge_tui.base.git import Git, Repo
from forge_tui.ecosystems.ecosystem import ToolFolders
from forge_tui.ecosystems.environment.inventory import CheckoutInventory
from forge_tui.ecosystems.environment.package_store import PackageStore
from forge_tui.ecosystems.environment.python import (
    PythonInterpreter,
    build_overlay_venv,
    main_venv,
    relocate,
    write_redirect,
)
from forge_tui.ecosystems.languages import ECOSYSTEMS
from forge_tui.git.copies import clear_destination, copy_in, remove_path
from forge_tui.sandbox.shell import SandboxAccess

ACTIVE_PYTHON = ""  # Stands for the user's active Python, beside the paths of the checkout's own venvs.
UNCONFINED = "unconfined"  # Checkouts in this folder of the gate's share no file with those of other trees.
Pythons = Mapping[str, PythonInterpreter]


class ProvisionState(msgspec.Struct):
    """What has been done to a folder. It is kept where no confined command can write."""

    stamps: dict[str, str] = {}
    tree: str = ""
    proved: str = ""
    set_up: str = ""
    made_by_setup: list[str] = []
    ran_models_code: bool = False


class FolderEnvironment:
    def __init__(self, repo: Repo, home: Path, folder: Path, survey: CheckoutInventory) -> None:
        self.folder = folder
        self.store = home / "views" / digest(folder)
        self._repo, self._home, self._inventory = repo, home, survey
        self._own = self.store / "own"
        self._redirect = self.store / "redirect"
        self.is_worktree = folder.parent == home
        self._shares_nothing = folder.is_relative_to(home / "gate" / UNCONFINED)
        self._crates = [str(crate / "target") for crate in survey.manifests["Cargo.toml"][:1]]
        self.record = ProvisionState()
        # The standard library's JSON, because it can carry a file name that is not UTF-8 there and back.
        with suppress(OSError, ValueError):
            self.record = msgspec.convert(json.loads((self.store / "record.json").read_bytes()), ProvisionState)

    @property
    def provided(self) -> set[str]:
        """Also what is not there yet, so that a task cannot put a file of its own in that place and commit it."""
        survey = self._inventory
        made = {*self.record.stamps, *self.record.made_by_setup} - {ACTIVE_PYTHON}
        return {*survey.venvs, *survey.node_modules, *survey.packages, *survey.copies, *self._crates, *made}

    @property
    def is_intact(self) -> bool:
        return self._own.is_dir() and all(self.place(name).exists() for name in self.record.stamps)

    def save(self) -> None:
        write_atomically(self.store / "record.json", json.dumps(msgspec.to_builtins(self.record)))

    def place(self, name: str) -> Path:
        """As in the checkout, so that `.venv/bin/pytest` works too."""
        return self._own / "python" if name == ACTIVE_PYTHON else self.folder / name

    def node_modules(self) -> list[str]:
        """Those of packages that the task added too."""
        manifests = Git(self.folder).fields("ls-files", "-z", "--", ":(glob)**/package.json")
        names = [manifest.removesuffix("package.json") + "node_modules" for manifest in manifests]
        return [name for name in names if (self.folder / name).is_dir()]

    def provision(self, pythons: Pythons, stages: Sequence["FolderEnvironment"], install: str) -> str:
        """Brings the folder up to date, with what `install` put in `stages`, latest first. Returns a fingerprint."""
        root = self._repo.root
        self._own.mkdir(parents=True, exist_ok=True)
        write_redirect(self._redirect, self._inventory.python_modules, root, self.folder)
        wanted: dict[str, tuple[str, Callable[[], None]]] = {}
        # A run that starts from uncommitted edits tracks some of these, and then git's version is the right one.
        tracked = set(Git(self.folder).fields("ls-files", "-z") if self._inventory.copies else ())
        for name in self._inventory.copies:
            wanted[name] = _modified_stamp(root / name), partial(copy_in, root, self.folder, name)
        modules = stages[0].node_modules() if stages else self._inventory.node_modules
        for name in (*modules, *self._inventory.packages):
            wanted[name] = install or _modified_stamp(root / name), partial(self._provide_packages, name, stages)
        for name, python in pythons.items():
            stamp = digest(python, install, [_modified_stamp(Path(site)) for site in python.sites])
            wanted[name] = stamp, partial(self._build_venv, name, python, stages)

        # What one tree's tests did to the view must not help the next tree.
        renewed = [] if self.is_worktree else [*pythons, *self._inventory.copies]
        if renewed and (tree := Git(self.folder).resolve("HEAD^{tree}")) != self.record.tree:
            self.record.stamps |= dict.fromkeys(renewed, "")
            self.record.tree = tree
        for name in self.record.stamps.keys() - wanted.keys() - {ACTIVE_PYTHON}:
            clear_destination(self.folder, name)
            del self.record.stamps[name]
        for name, (stamp, make) in wanted.items():
            path = self.place(name)
            # Where the task has removed the folder around it, it is not wanted back.
            is_wanted = path.parent.is_dir() or name not in self.record.stamps
            if is_wanted and name not in tracked and (self.record.stamps.get(name) != stamp or not path.exists()):
                if self.record.stamps.pop(name, None):
                    self.save()
                make()
                self.record.stamps[name] = stamp
        self.save()
        return digest([(name, stamp) for name, (stamp, _) in wanted.items()])

    def access(self, pythons: Pythons) -> SandboxAccess:
        root, main = self._repo.root, main_venv(self._inventory) or ACTIVE_PYTHON
        inherited = {name: os.environ[name] for name in ("PATH", "PYTHONPATH", "NODE_PATH") if name in os.environ}
        variables = {name: relocate(value, root, self.folder) for name, value in inherited.items()}
        variables |= activation_variables(
            self.place(main) if main in pythons else None, self.folder, self._inventory, variables
        )
        if self._inventory.python_modules:
            variables["PYTHONPATH"] = os.pathsep.join(filter(None, [str(self._redirect), variables.get("PYTHONPATH")]))
        writable = [self._own]
        shared = cache_folder() / "builds" / digest(root, self.is_worktree)
        folders = ToolFolders(self.folder, self._own, self._own / "builds" if self._shares_nothing else shared)
        for ecosystem in ECOSYSTEMS:
            if projects := self._inventory.projects_of(ecosystem):
                needed = ecosystem.access(folders, [self.folder / project for project in projects])
                variables |= needed.variables
                writable += needed.writable
        borrowed = [Path(path) for python in pythons.values() for path in (python.base, python.executable)]
        borrowed += [root / name for name in self._inventory.node_modules]
        readable = (self._home / "install", self._home / "views")
        return SandboxAccess(variables, tuple(writable), readable, tuple(borrowed))

    def _provide_packages(self, name: str, stages: Sequence["FolderEnvironment"]) -> None:
        """A folder in which the model works, or anything runs outside the sandbox, gets files that are its alone."""
        root, store = self._repo.root, PackageStore(self._repo.root, self._home)
        if stages or self.is_worktree or self._shares_nothing or self.folder.is_relative_to(self._home / "install"):
            store.lend_copy(stages[0].folder if stages else root, self.folder, name)
        else:
            store.lend_links(root, self.folder, name)

    def _build_venv(self, name: str, python: PythonInterpreter, stages: Sequence["FolderEnvironment"]) -> None:
        if name == ACTIVE_PYTHON:
            remove_path(self.place(name))
        else:
            clear_destination(self.folder, name)
        staged = [(stage.folder, stage.place(name)) for stage in stages]
        build_overlay_venv(self.place(name), python, self._repo.root, self.folder, staged)


def activation_variables(
    venv: Path | None, folder: Path, survey: CheckoutInventory, variables: Mapping[str, str]
) -> dict[str, str]:
    """The variables that put a folder's tools on PATH."""
    path = [variables.get("PATH", os.defpath)]
    if "node_modules" in survey.node_modules:
        path.append(str(folder / "node_modules/.bin"))
    if not venv:
        return {"PATH": os.pathsep.join(path)}
    named = dict.fromkeys(("VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT"), str(venv))
    return {"PATH": os.pathsep.join([str(venv / "bin"), *path]), "UV_NO_SYNC": "1", **named}


def _modified_stamp(path: Path) -> str:
    """A folder's time moves whenever a package is added to it or taken away."""
    return str(path.stat().st_mtime_ns) if path.exists() else "gone"
