"""Makes a worktree or a gate's checkout work as the user's checkout does, without ever changing the user's."""

import asyncio
import glob
import os
import shlex
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from forge_tui.base.digests import digest
from forge_tui.base.errors import Pause, is_disk_full
from forge_tui.base.files import write_atomically
from forge_tui.base.git import Git, GitError, Repo
from forge_tui.base.redaction.redactor import redactor_of
from forge_tui.base.redaction.secret_values import secrets_in_file, start_of
from forge_tui.base.text import head_and_tail, printable
from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.environment import python
from forge_tui.ecosystems.environment.inventory import CheckoutInventory, take_inventory
from forge_tui.ecosystems.environment.manifests import InstallPlan, plan_install
from forge_tui.ecosystems.environment.provisioning import (
    ACTIVE_PYTHON,
    FolderEnvironment,
    Pythons,
    activation_variables,
)
from forge_tui.ecosystems.environment.python_scripts import DESCRIBE, LOCATE
from forge_tui.ecosystems.environment.setup_command import (
    SETUP_SECONDS,
    SetupConsent,
    is_provided,
    run_setup,
    untracked_and_ignored,
)
from forge_tui.ecosystems.environment.setup_steps import is_installer_output, split_setup
from forge_tui.git.copies import fill_submodules, remove_path
from forge_tui.git.shared_clone import make_shared_clone
from forge_tui.prefs.schema import Prefs
from forge_tui.sandbox.grants import ResourceKind, names_of
from forge_tui.sandbox.shell import SandboxAccess, Shell, ShellResult

T = TypeVar("T")
_PROBE_SECONDS = 60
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
        self._consent = consent or SetupConsent(partial(repo.git.resolve, "HEAD"))
        self._stage = home / "install" / repo.root.name
        self._receipt = home / "installed"
        # Where the installers of `worktree.setup` run once, on the user's own code, for all the task's folders.
        self._own_stage = home / "install" / ".own" / repo.root.name
        self._own_receipt = home / "set-up"
        self._turns: defaultdict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._granted_files: list[str] = []
        self._taking_inventory = asyncio.Lock()
        self._pythons: Pythons | None = None
        self._plan = cache(partial(plan_install, repo.git))
        # The worktree's, by install and granted files: it is asked for before every command.
        self._provisioned: dict[tuple[str, ...], PreparedEnvironment] = {}

    async def prepare(self, folder: Path, *, installed: bool = True) -> PreparedEnvironment:
        """With `installed` off, the folder has the starting dependencies, whatever the task has installed since."""
        async with self._turns[folder]:
            with _as_set_up_fault():
                granted = await self._refresh_inventory()
                if folder == self._repo.root:
                    return self._checkout_as_it_is()
                await self._install_on_own_code()
                view = self._view(folder)
                install = self._installed() if installed else ""
                prepared = self._provisioned.get((install, *granted)) if view.is_worktree and view.is_intact else None
                if prepared is None or (folder / ".gitmodules").exists():
                    prepared = await self._provision(view, install)
                    if view.is_worktree:
                        self._provisioned = {(install, *granted): prepared}
                await self._set_up(view, prepared, install)
                await self._prove_imports(view, prepared)
                return prepared

    def provided(self, folder: Path) -> set[str]:
        """The paths in `folder` that are ours to fill: never committed, never cleaned. Blocks the first time."""
        return set() if folder == self._repo.root else self._view(folder).provided

    def needed_install(self, base: str, tree: str) -> str:
        """The command that installs what `tree` declares and `base` does not, or nothing. Blocks."""
        plan = self._plan(base, tree)
        return plan.command if plan else ""

    def pending_install(self, base: str, tree: str) -> InstallPlan | None:
        """What `install` would do, if anything. Blocks."""
        plan = self._plan(base, tree)
        return plan if plan and plan.digest != self._installed() else None

    def is_installed(self, base: str, tree: str) -> bool:
        return self.pending_install(base, tree) is None

    async def install(self, folder: Path, base: str, tree: str) -> ShellResult | None:
        """Unconfined, so get approval first. None if there is nothing left to install.

        It runs in a clean checkout of `tree`, so that nothing the model did to its own view reaches the gate's.
        """
        plan = await in_thread(self._plan, base, tree)
        async with self._turns[self._stage]:
            if plan is None or plan.digest == self._installed():
                return None
            with _as_set_up_fault():
                self._receipt.unlink(missing_ok=True)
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
            granted = names_of(ResourceKind.FILE, self._shell.sandbox.grants(self._repo.root))
            if granted != self._granted_files or "_inventory" not in vars(self):
                self._inventory = await in_thread(self._take_inventory, granted)
                self._granted_files = granted
            return granted

    def _view(self, folder: Path) -> FolderEnvironment:
        return FolderEnvironment(self._repo, self._home, folder, self._inventory)

    def _installed(self) -> str:
        return self._receipt.read_text() if self._receipt.exists() else ""

    def _checkout_as_it_is(self) -> PreparedEnvironment:
        venv, root = python.main_venv(self._inventory), self._repo.root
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
        """Runs the installers that `worktree.setup` begins with. They need the network, but none of the task's code.

        If they also build something, no other tree can use their result, and the receipt says so.
        """
        installers = split_setup(self._prefs.worktree.setup or "").installers
        if not installers or not self._shell.sandbox.name:
            return
        async with self._turns[self._own_stage]:
            if self._own_receipt.exists() and self._own_receipt.read_text().startswith(digest(installers)):
                return
            self._own_receipt.unlink(missing_ok=True)
            commit = await in_thread(self._consent.own_commit)
            stage = await in_thread(self._clean_stage, self._own_stage, commit)
            access = (await self._provision(stage, "")).access
            done = await self._shell.run(installers, stage.folder, timeout=SETUP_SECONDS, access=access, confined=False)
            if done.exit_code != 0:
                raise _setup_fault(installers, done)
            made = await in_thread(untracked_and_ignored, Git(stage.folder))
            is_reusable = all(is_provided(name, stage) or is_installer_output(name) for name in made)
            write_atomically(self._own_receipt, f"{digest(installers)} {commit if is_reusable else ''}")

    def _own_install(self) -> str:
        """The commit whose dependencies `worktree.setup` has installed for all folders, or nothing."""
        installers = split_setup(self._prefs.worktree.setup or "").installers
        if not installers or not self._own_receipt.exists():
            return ""
        installed, _, commit = self._own_receipt.read_text().partition(" ")
        return commit if installed == digest(installers) else ""

    def _setup_left_for(self, view: FolderEnvironment, install: str) -> str:
        """The installers run again only for dependencies that no stage has, such as an earlier task's. Blocks."""
        command, own = self._prefs.worktree.setup or "", self._own_install()
        if own and (install or not plan_install(Git(view.folder), own, "HEAD")):
            return split_setup(command).rest
        return command

    async def _provision(self, view: FolderEnvironment, install: str) -> PreparedEnvironment:
        pythons = await self._find_pythons()

        def provision() -> PreparedEnvironment:
            pointers, notes = fill_submodules(self._repo.root, view.folder, view.store / "submodules")
            stamps = {self._stage: install, self._own_stage: self._own_install()}
            stages = [self._view(stage) for stage, stamp in stamps.items() if stamp]
            fingerprint = view.provision(pythons, stages, "".join(stamps.values()))
            access = view.access(pythons)
            return PreparedEnvironment(
                access._replace(readable=(*access.readable, *pointers)),
                digest(fingerprint, install, self._prefs.worktree.setup),
                notes + self._inventory.absent_from(view.folder),
            )

        return await in_thread(provision)

    async def _find_pythons(self) -> Pythons:
        async with self._turns[self._home]:
            if self._pythons is None:
                root, survey = self._repo.root, self._inventory
                programs = {name: str(root / name / "bin/python") for name in survey.venvs}
                if survey.uses_python and not python.main_venv(survey) and (active := python.active_python(root)):
                    programs[ACTIVE_PYTHON] = active
                found = {name: await self._describe(program) for name, program in programs.items()}
                self._pythons = {name: interpreter for name, interpreter in found.items() if interpreter}
            return self._pythons

    async def _describe(self, program: str) -> python.PythonInterpreter | None:
        """None if it does not run. A check that needs it then says so, and a project that does not is left in peace."""
        root = self._repo.root
        # Only our own probe runs here, and it has to see where an editable install leads.
        access = SandboxAccess(readable=tuple(self._repo.off_limits), installed=(Path(program),))
        try:
            found = await self._ask([program, "-c", DESCRIBE], root, access, python.PythonInterpreter)
        except Pause:
            return None
        strays = await self._strays(found.executable, root, access, [root], found.sites)
        return msgspec.structs.replace(found, shadowed={name: self._inventory.python_modules[name] for name in strays})

    async def _prove_imports(self, view: FolderEnvironment, prepared: PreparedEnvironment) -> None:
        if view.record.proved == prepared.fingerprint:
            return
        for name, interpreter in (await self._find_pythons()).items():
            venv = view.place(name)
            strays = await self._strays(str(venv / "bin/python"), view.folder, prepared.access, [view.folder, venv], [])
            for module, origin in strays.items():
                raise Pause(
                    "environment",
                    f"Python imports `{module}` from {origin}, so no check would test the worktree's code.",
                    f"Reinstall the project with `{interpreter.executable} -m pip install -e .`, then resume.",
                )
        view.record.proved = prepared.fingerprint
        view.save()

    async def _strays(
        self, program: str, folder: Path, access: SandboxAccess, inside: list[Path], but_not: list[str]
    ) -> dict[str, str]:
        """The project's modules that `program` imports from anywhere else, and where from."""
        if not self._inventory.python_modules or not Path(program).exists():
            return {}
        origins = await self._ask(
            [program, "-c", LOCATE, *self._inventory.python_modules], folder, access, dict[str, str]
        )
        return {name: path for name, path in origins.items() if _under(path, but_not) or not _under(path, inside)}

    async def _ask(self, words: list[str], folder: Path, access: SandboxAccess, kind: type[T]) -> T:
        done = await self._shell.run(shlex.join(words), folder, timeout=_PROBE_SECONDS, access=access, read_only=True)
        answers = [line for line in done.output.splitlines() if line.startswith("{")]
        try:
            return msgspec.json.decode(answers[-1], type=kind)
        except (IndexError, msgspec.DecodeError) as error:
            raise _fault(f"{words[0]} does not run", done, "Repair the project's Python, then resume.") from error

    async def _set_up(self, view: FolderEnvironment, prepared: PreparedEnvironment, install: str) -> None:
        """Again for each tree that a folder holds, since the command may build something from the sources."""
        if not self._prefs.worktree.setup:
            return
        git = Git(view.folder)
        stamp = digest(prepared.fingerprint, await in_thread(git.resolve, "HEAD^{tree}"))
        if view.record.set_up == stamp and all((view.folder / name).exists() for name in view.record.made_by_setup):
            return
        command = await in_thread(self._setup_left_for, view, install)
        if command:
            await self._run_setup(command, view, prepared)
        view.record.set_up = stamp
        view.save()

    async def _run_setup(self, command: str, view: FolderEnvironment, prepared: PreparedEnvironment) -> None:
        git = Git(view.folder)
        before = await in_thread(untracked_and_ignored, git) - set(view.record.made_by_setup)
        # The git folders of the gate's checkouts lie there.
        access = prepared.access._replace(readable=(*prepared.access.readable, self._home / "gate"))
        try:
            done, confined = await run_setup(command, view, self._shell, access, self._consent)
        finally:
            view.record.made_by_setup = sorted(await in_thread(untracked_and_ignored, git) - before)
            view.save()
        if done.exit_code != 0 and confined:
            what = f"The setup command `{command}` failed in the sandbox, and had no approval to run outside it"
            raise _fault(what, done, "Make `worktree.setup` work offline, or run again with FORGE_TUI_SANDBOX=off.")
        if done.exit_code != 0:
            raise _setup_fault(command, done)


def _under(path: str, folders: Iterable[Path | str]) -> bool:
    return any(Path(path).is_relative_to(Path(folder).resolve()) for folder in folders)


def _fault(what: str, done: ShellResult, next_step: str) -> Pause:
    how = "it timed out" if done.timed_out else f"exit code {done.exit_code}"
    return Pause("environment", f"{what} ({how}).\n{head_and_tail(printable(done.output), 2000)}".strip(), next_step)


def _setup_fault(command: str, done: ShellResult) -> Pause:
    return _fault(f"The setup command `{command}` failed", done, "Fix `worktree.setup` in your prefs, then resume.")


@contextmanager
def _as_set_up_fault() -> Iterator[None]:
    try:
        yield
    except (OSError, GitError) as error:
        if is_disk_full(error):
            raise
        message = f"The worktree's environment could not be prepared: {error}."
        raise Pause("environment", message, "Put that right, then resume.") from error
