"""Asks the user's Python interpreters where their packages are, and where they import the project from."""

import asyncio
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import TypeVar

import msgspec

from forge_tui.base.errors import Pause
from forge_tui.base.git import Repo
from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.environment.faults import command_fault
from forge_tui.ecosystems.environment.inventory import CheckoutInventory
from forge_tui.ecosystems.environment.provisioning import ACTIVE_PYTHON, FolderEnvironment, Pythons
from forge_tui.ecosystems.environment.python import PythonInterpreter, active_python, main_venv
from forge_tui.ecosystems.environment.python_scripts import DESCRIBE, LOCATE
from forge_tui.sandbox.shell import SandboxAccess, Shell

T = TypeVar("T")
_PROBE_SECONDS = 60


class _BrokenPython(Pause):
    """An interpreter was started, and gave no answer."""


class Interpreters:
    def __init__(self, repo: Repo, shell: Shell) -> None:
        self._repo, self._shell = repo, shell
        self._finding = asyncio.Lock()
        self._found: Pythons | None = None
        self._modules: dict[str, str] = {}

    async def find(self, inventory: CheckoutInventory) -> Pythons:
        """Returns those of the checkout's venvs and the active one. They are asked only the first time."""
        async with self._finding:
            if self._found is None:
                root, self._modules = self._repo.root, inventory.python_modules
                programs = {name: str(root / name / "bin/python") for name in inventory.venvs}
                wants_active = inventory.uses_python and not main_venv(inventory)
                if wants_active and (active := await in_thread(active_python, root)):
                    programs[ACTIVE_PYTHON] = active
                found = {name: await self._describe(program) for name, program in programs.items()}
                self._found = {name: interpreter for name, interpreter in found.items() if interpreter}
            return self._found

    async def require_own_imports(self, view: FolderEnvironment, pythons: Pythons, access: SandboxAccess) -> None:
        """Pauses if one of the view's interpreters imports a module of the project from outside its folder."""
        for name, interpreter in pythons.items():
            venv = view.place(name)
            strays = await self._strays(str(venv / "bin/python"), view.folder, access, [view.folder, venv], [])
            for module, origin in strays.items():
                raise Pause(
                    "environment",
                    f"Python imports `{module}` from {origin}, so no check would test the worktree's code.",
                    f"Reinstall the project with `{interpreter.executable} -m pip install -e .`, then resume.",
                )

    async def _describe(self, program: str) -> PythonInterpreter | None:
        """None if it does not run. A check that needs it then says so, and a project that does not is left in peace."""
        root = self._repo.root
        # Only our own probe runs here, and it has to see where an editable install leads.
        access = SandboxAccess(readable=tuple(self._repo.off_limits), installed=(Path(program),))
        try:
            found = await self._ask([program, "-c", DESCRIBE], root, access, PythonInterpreter)
        except _BrokenPython:
            return None
        strays = await self._strays(found.executable, root, access, [root], found.sites)
        return msgspec.structs.replace(found, shadowed={name: self._modules[name] for name in strays})

    async def _strays(
        self, program: str, folder: Path, access: SandboxAccess, inside: list[Path], but_not: list[str]
    ) -> dict[str, str]:
        """Returns the project's modules that `program` imports from anywhere else, and where from."""
        if not self._modules or not Path(program).exists():
            return {}
        origins = await self._ask([program, "-c", LOCATE, *self._modules], folder, access, dict[str, str])
        return {name: path for name, path in origins.items() if _under(path, but_not) or not _under(path, inside)}

    async def _ask(self, words: list[str], folder: Path, access: SandboxAccess, kind: type[T]) -> T:
        done = await self._shell.run(shlex.join(words), folder, timeout=_PROBE_SECONDS, access=access, read_only=True)
        answers = [line for line in done.output.splitlines() if line.startswith("{")]
        try:
            return msgspec.json.decode(answers[-1], type=kind)
        except (IndexError, msgspec.DecodeError) as error:
            fault = command_fault(f"{words[0]} does not run", done, "Repair the project's Python, then resume.")
            raise _BrokenPython(fault.cause, fault.message, fault.next_step) from error


def _under(path: str, folders: Iterable[Path | str]) -> bool:
    return any(Path(path).is_relative_to(Path(folder).resolve()) for folder in folders)
