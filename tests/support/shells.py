"""Shells and environments on real processes, and packages that install with no network."""

import asyncio
import os
import subprocess
import sys
import zipfile
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from forge_tui.ecosystems.environment import TaskEnvironment
from forge_tui.prefs.schema import Prefs, WorktreePrefs
from forge_tui.sandbox.backend import Sandbox, find_sandbox
from forge_tui.sandbox.shell import Shell

needs_sandbox = pytest.mark.skipif(not find_sandbox().name, reason="there is no working sandbox")
WITH_AND_WITHOUT = [pytest.param(False, id="bare"), pytest.param(True, id="sandboxed", marks=needs_sandbox)]


@asynccontextmanager
async def open_shell(repo, sandboxed):
    shell = Shell(repo.handle, find_sandbox() if sandboxed else Sandbox(), repo.root.parent / "logs")
    try:
        yield shell
    finally:
        await shell.close()


class Lifeline:
    """A named pipe that a command's children hold open. It ends when the last of them does, in any namespace."""

    def __init__(self, folder):
        self.path = folder / "lifeline"
        os.mkfifo(self.path)
        self._end = os.open(self.path, os.O_RDONLY | os.O_NONBLOCK)

    @property
    def is_held(self):
        try:
            return os.read(self._end, 1) != b""
        except BlockingIOError:
            return True

    async def released(self):
        os.set_blocking(self._end, True)
        return await asyncio.wait_for(asyncio.to_thread(os.read, self._end, 1), 20) == b""


class TaskFolders:
    """A task's worktree and gate checkouts, with its environment."""

    def __init__(self, repo, shell, **worktree_prefs):
        self.repo, self.shell = repo, shell
        self.home = repo.root.parent / "state"
        self.base = repo.git("rev-parse", "HEAD")
        self._prefs = Prefs(worktree=WorktreePrefs(**worktree_prefs))
        self.work = self.checkout(self.base, "work")
        self.restart()

    def restart(self):
        self.environment = TaskEnvironment(self.repo.handle, self.home, self._prefs, self.shell)

    def checkout(self, commit, name="gate/1"):
        self.repo.git("worktree", "add", "-q", "--detach", str(self.home / name), commit)
        return self.home / name

    def commit(self, files):
        for name, text in files.items():
            (self.work / name).write_text(text)
        self.repo.git("-C", str(self.work), "add", *files)
        self.repo.git("-C", str(self.work), "commit", "-qm", "Work")
        return self.repo.git("-C", str(self.work), "rev-parse", "HEAD")

    async def run(self, command, folder=None, **options):
        folder = folder or self.work
        access = (await self.environment.prepare(folder, **options)).access
        return (await self.shell.run(command, folder, timeout=120, access=access)).output.strip()


def make_venv(folder):
    """Returns its site-packages."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    return next(folder.glob("lib/*/site-packages"))


def make_wheel(folder, name):
    path = folder / f"{name}-1.0-py3-none-any.whl"
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.writestr(f"{name}.py", f"def main():\n    print('{name} ran')\n")
        about = f"{name}-1.0.dist-info"
        wheel.writestr(f"{about}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{about}/entry_points.txt", f"[console_scripts]\n{name} = {name}:main\n")
        wheel.writestr(f"{about}/RECORD", "")
    return path


def contents(folder):
    paths = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return {path: path.readlink() if path.is_symlink() else path.read_bytes() for path in paths}
