"""Prepares the folders of one task, and installs the dependencies that it adds."""

import asyncio
import glob
import os
from collections import defaultdict
from functools import cache, cached_property, partial
from pathlib import Path
from posixpath import dirname
from typing import NamedTuple

from forge_tui.base.digests import digest
from forge_tui.base.files import write_atomically
from forge_tui.base.git import Repo
from forge_tui.base.redaction.redactor import redactor_of
from forge_tui.base.redaction.secret_values import secrets_in_file, start_of
from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.dependencies import Installation, Unmet
from forge_tui.ecosystems.environment.faults import pausing_on_errors
from forge_tui.ecosystems.environment.interpreters import Interpreters
from forge_tui.ecosystems.environment.inventory import CheckoutInventory, take_inventory
from forge_tui.ecosystems.environment.manifests import InstallPlan, plan_install
from forge_tui.ecosystems.environment.provisioning import (
    FolderEnvironment,
    activation_variables,
)
from forge_tui.ecosystems.environment.python import main_venv
from forge_tui.ecosystems.environment.setup_command import (
    SetupCommand,
    SetupConsent,
)
from forge_tui.ecosystems.project import is_within
from forge_tui.git.copies import fill_submodules, remove_path
from forge_tui.git.shared_clone import make_shared_clone
from forge_tui.prefs.schema import Prefs
from forge_tui.sandbox.grants import ResourceKind, names_of
from forge_tui.sandbox.shell import SandboxAccess, Shell, ShellResult

_INSTALL_SECONDS = 1800
# The lock file may lag behind the manifest, and under CI=1 Yarn would refuse to go on.
_INSTALLING = {"YARN_ENABLE_IMMUTABLE_INSTALLS": "false"}


class PreparedEnvironment(NamedTuple):
    """The fingerprint is the same for all folders that see the same environment. Notes are for the person."""

    access: SandboxAccess
    fingerprint: str
    notes: list[str]


class TaskEnvironment:
    """One task's. All that it keeps is in `home`, so it carries on after a crash and goes when the task does."""

    def __init__(self, repo: Repo, home: Path, prefs: Prefs, shell: Shell, consent: SetupConsent | None = None) -> None:
        self._repo, self._home, self._prefs, self._shell = repo, home, prefs, shell
        consent = consent or SetupConsent(partial(repo.git.resolve, "HEAD"))
        self._setup = SetupCommand(prefs.worktree.setup or "", home, shell, consent)
        self._interpreters = Interpreters(repo, shell)
        self._stage = home / "install" / repo.root.name
        self._receipt = home / "installed"
        # Where the installers of `worktree.setup` run once, on the user's own code, for all the task's folders.
        self._own_stage = home / "install" / ".own" / repo.root.name
        self._turns: defaultdict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._granted_files: list[str] = []
        self._taking_inventory = asyncio.Lock()
        self._plan = cache(partial(plan_install, repo.git))
        # The worktree's, by install and granted files: it is asked for before every command.
        self._provisioned: dict[tuple[str, ...], PreparedEnvironment] = {}

    async def prepare(self, folder: Path, *, installed: bool = True) -> PreparedEnvironment:
        """With `installed` off, the folder has the starting dependencies, whatever the task has installed since."""
        async with self._turns[folder]:
            with pausing_on_errors():
                granted = await self._refresh_inventory()
                if folder == self._repo.root:
                    return self._checkout_as_it_is()
                await self._install_on_own_code()
                view = self._view(folder)
                install = self.installed() if installed else ""
                prepared = self._provisioned.get((install, *granted)) if view.is_worktree and view.is_intact else None
                if prepared is None or (folder / ".gitmodules").exists():
                    prepared = await self._provision(view, install)
                    if view.is_worktree:
                        self._provisioned = {(install, *granted): prepared}
                builds = self._inventory.builds
                await self._setup.bring_up_to_date(view, prepared.access, prepared.fingerprint, install, builds)
                await self._require_own_imports(view, prepared)
                return prepared

    def provided(self, folder: Path) -> set[str]:
        """The paths in `folder` that are ours to fill: never committed, never cleaned. Blocks the first time."""
        return set() if folder == self._repo.root else self._view(folder).provided

    def build_command(self) -> str:
        """The command that brings a folder's built files up to date with its sources, or nothing. Blocks."""
        return self._setup.build_command(self._inventory.builds)

    def needed_install(self, base: str, tree: str) -> str:
        """The command that installs what `tree` declares and `base` does not, or nothing. Blocks."""
        plan = self._plan(base, tree)
        return plan.command if plan else ""

    def pending_install(self, base: str, tree: str) -> InstallPlan | None:
        """What `install` would do, if anything. Blocks."""
        plan = self._plan(base, tree)
        return plan if plan and plan.digest != self.installed() else None

    async def unmet(self, folder: Path, plan: InstallPlan) -> list[Unmet]:
        """Returns what of the plan a prepared folder lacks."""
        pythons, view = await self._interpreters.find(self._inventory), self._view(folder)

        def installation_of(path: str) -> Installation:
            name = max(pythons, default="", key=lambda venv: (is_within(path, dirname(venv)), len(dirname(venv))))
            if not pythons:
                return Installation(folder, "", [])
            python = pythons[name]
            sites = [str(python.site_of(view.place(name))), *python.sites]
            return Installation(folder, ".".join(map(str, python.version)), sites)

        return await in_thread(plan.unmet_in, installation_of)

    def installed(self) -> str:
        """The digest of the plan that was installed last, or nothing."""
        return self._receipt.read_text() if self._receipt.exists() else ""

    def forget_install(self) -> None:
        """Gives all folders the starting dependencies again. Blocks."""
        self._receipt.unlink(missing_ok=True)

    async def install(self, folder: Path, base: str, tree: str) -> ShellResult | None:
        """Unconfined, so get approval first. None if there is nothing left to install.

        It runs in a clean checkout of `tree`, so that nothing the model did to its own view reaches the gate's.
        """
        plan = await in_thread(self._plan, base, tree)
        async with self._turns[self._stage]:
            if plan is None or plan.digest == self.installed():
                return None
            with pausing_on_errors():
                self.forget_install()
                access = (await self._provision(await in_thread(self._clean_stage, self._stage, tree), "")).access
            access = access._replace(variables={**access.variables, **_INSTALLING})
            done = await self._shell.run(
                plan.command, self._stage, timeout=_INSTALL_SECONDS, access=access, confined=False
            )
            if done.exit_code == 0:
                write_atomically(self._receipt, plan.digest)
        if done.exit_code == 0:
            await self.prepare(folder)
        return done

    @cached_property
    def _inventory(self) -> CheckoutInventory:
        return self._take_inventory(self._granted_files)

    def _take_inventory(self, granted: list[str]) -> CheckoutInventory:
        root = self._repo.root
        for name in granted:  # By itself, the redactor knows only files with a secret name.
            redactor_of(root).learn(secrets_in_file(start_of(root / name)))
        return take_inventory(root, [*self._prefs.worktree.copy, *map(glob.escape, granted)])

    async def _refresh_inventory(self) -> list[str]:
        """Takes the inventory, and again when the user gives or takes back an ignored file. Returns those files."""
        async with self._taking_inventory:
            granted = names_of(ResourceKind.FILE, self._shell.grants())
            if granted != self._granted_files or "_inventory" not in vars(self):
                self._inventory = await in_thread(self._take_inventory, granted)
                self._granted_files = granted
            return granted

    def _view(self, folder: Path) -> FolderEnvironment:
        return FolderEnvironment(self._repo, self._home, folder, self._inventory)

    def _checkout_as_it_is(self) -> PreparedEnvironment:
        venv, root = main_venv(self._inventory), self._repo.root
        variables = activation_variables(root / venv if venv else None, root, self._inventory, os.environ)
        names = [*(f"{name}/bin/python" for name in self._inventory.venvs), *self._inventory.node_modules]
        return PreparedEnvironment(SandboxAccess(variables, installed=tuple(root / name for name in names)), "", [])

    def _clean_stage(self, stage: Path, tree: str) -> FolderEnvironment:
        """A repository, because a build may ask git for the project's version."""
        remove_path(stage)
        remove_path(self._view(stage).store)
        make_shared_clone(self._repo, stage, self._repo.git.resolve("HEAD"), tree)
        return self._view(stage)

    async def _install_on_own_code(self) -> None:
        """Runs the installers that `worktree.setup` begins with, once for all the task's folders."""
        async with self._turns[self._own_stage]:
            if self._setup.needs_install():
                commit = await in_thread(self._setup.begin_install)
                stage = await in_thread(self._clean_stage, self._own_stage, commit)
                await self._setup.install(stage, (await self._provision(stage, "")).access, commit)

    async def _require_own_imports(self, view: FolderEnvironment, prepared: PreparedEnvironment) -> None:
        if view.record.proved != prepared.fingerprint:
            pythons = await self._interpreters.find(self._inventory)
            await self._interpreters.require_own_imports(view, pythons, prepared.access)
            view.record.proved = prepared.fingerprint
            view.save()

    async def _provision(self, view: FolderEnvironment, install: str) -> PreparedEnvironment:
        pythons = await self._interpreters.find(self._inventory)

        def provision() -> PreparedEnvironment:
            pointers, notes = fill_submodules(self._repo.root, view.folder, view.store / "submodules")
            stamps = {self._stage: install, self._own_stage: self._setup.installed_commit()}
            stages = [self._view(stage) for stage, stamp in stamps.items() if stamp]
            fingerprint = view.provision(pythons, stages, "".join(stamps.values()))
            access = view.access(pythons)
            return PreparedEnvironment(
                access._replace(readable=(*access.readable, *pointers)),
                digest(fingerprint, install, self._prefs.worktree.setup, *self._inventory.builds),
                notes + self._inventory.absent_from(view.folder),
            )

        return await in_thread(provision)
