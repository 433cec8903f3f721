"""Runs `worktree.setup`, outside the sandbox only on the user's own code or with their consent."""

from collections.abc import Awaitable, Callable
from functools import partial
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple

from forge_tui.base.digests import digest
from forge_tui.base.files import write_atomically
from forge_tui.base.git import Git
from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.environment.faults import command_fault, setup_fault
from forge_tui.ecosystems.environment.inventory import untracked_paths
from forge_tui.ecosystems.environment.manifests import plan_install
from forge_tui.ecosystems.environment.provisioning import FolderEnvironment
from forge_tui.ecosystems.environment.setup_steps import is_installer_output, split_setup
from forge_tui.git.copies import clear_destination
from forge_tui.sandbox.shell import SandboxAccess, Shell, ShellResult

_SETUP_SECONDS = 1800
_WHY = (
    "Your setup command fails in the sandbox, and would run outside it with your rights. "
    "It can run any file that the task has changed."
)

# Takes a digest of the edits that a yes is for, the command, and the reason to show.
AskConsent = Callable[[str, str, str], Awaitable[bool]]
# Waits for a command while the person sees that it runs.
ShowCommand = Callable[[str, Awaitable[ShellResult]], Awaitable[ShellResult]]


class SetupConsent(NamedTuple):
    own_commit: Callable[[], str]  # The user's code, as it was before any model worked on it. Blocks.
    ask: AskConsent | None = None
    show: ShowCommand = lambda _command, running: running


class SetupCommand:
    """One task's `worktree.setup`. Its leading installers need the network, but none of the task's code."""

    def __init__(self, command: str, home: Path, shell: Shell, consent: SetupConsent) -> None:
        self._command, self._home, self._shell, self._consent = command, home, shell, consent
        self._steps = split_setup(command)
        self._receipt = home / "set-up"

    def needs_install(self) -> bool:
        """Whether the installers have yet to run by themselves. Without a sandbox, the command runs whole."""
        return bool(self._steps.installers and self._shell.sandbox.name) and self._received() is None

    def begin_install(self) -> str:
        """Forgets any earlier install, and returns the commit to install in. Blocks."""
        self._receipt.unlink(missing_ok=True)
        return self._consent.own_commit()

    async def install(self, stage: FolderEnvironment, access: SandboxAccess, commit: str) -> None:
        """Runs the installers in a checkout of `commit`. If they also build, no other tree can use their result."""
        installers = self._steps.installers
        done = await self._run_shown(installers, stage, access, confined=False)
        if done.exit_code != 0:
            raise setup_fault(installers, done)
        made = await in_thread(_untracked_and_ignored, Git(stage.folder))
        is_reusable = all(_is_provided(name, stage) or is_installer_output(name) for name in made)
        write_atomically(self._receipt, f"{digest(installers)} {commit if is_reusable else ''}")

    def installed_commit(self) -> str:
        """Returns the commit whose dependencies are installed for all folders, or nothing."""
        return self._received() or ""

    async def bring_up_to_date(
        self, view: FolderEnvironment, access: SandboxAccess, fingerprint: str, install: str, builds: list[str]
    ) -> None:
        """Runs again for each tree that a folder holds, since the command may build something from the sources.

        `builds` are run in its place if it builds nothing itself.
        """
        if not (self._command or builds):
            return
        stamp = digest(fingerprint, await in_thread(Git(view.folder).resolve, "HEAD^{tree}"))
        if view.record.set_up == stamp and all((view.folder / name).exists() for name in view.record.made_by_setup):
            return
        builds = [] if self._steps.rest else builds
        for name in filterfalse(is_installer_output, view.record.made_by_setup if builds else ()):
            await in_thread(clear_destination, view.folder, name)  # Another tree's output must not stand in.
        if command := await in_thread(self._left_for, view, install):
            await self._record_files_of(partial(self._run, command, view), view, access)
        if builds:
            await self._record_files_of(partial(self._build, builds, view), view, access)
        view.record.set_up = stamp
        view.save()

    def build_command(self, builds: list[str]) -> str:
        """Returns the command that builds what a folder's sources need, or nothing."""
        return f"({self._steps.rest})" if self._steps.rest else "; ".join(builds)

    def _received(self) -> str | None:
        """Returns the commit on the receipt, or None if these installers have left no receipt."""
        if not self._steps.installers or not self._receipt.exists():
            return None
        installed, _, commit = self._receipt.read_text().partition(" ")
        return commit if installed == digest(self._steps.installers) else None

    def _left_for(self, view: FolderEnvironment, install: str) -> str:
        """The installers run again only for dependencies that no stage has, such as an earlier task's. Blocks."""
        own = self.installed_commit()
        if own and (install or not plan_install(Git(view.folder), own, "HEAD")):
            return self._steps.rest
        return self._command

    async def _record_files_of(
        self, step: Callable[[SandboxAccess], Awaitable[None]], view: FolderEnvironment, access: SandboxAccess
    ) -> None:
        git = Git(view.folder)
        before = await in_thread(_untracked_and_ignored, git) - set(view.record.made_by_setup)
        # The git folders of the gate's checkouts lie there.
        access = access._replace(readable=(*access.readable, self._home / "gate"))
        try:
            await step(access)
        finally:
            view.record.made_by_setup = sorted(await in_thread(_untracked_and_ignored, git) - before)
            view.save()

    async def _build(self, builds: list[str], view: FolderEnvironment, access: SandboxAccess) -> None:
        """Nobody asked for these, so they stay in the sandbox, and a failure is left for the checks to show."""
        view.record.ran_models_code = True
        await self._run_shown("; ".join(builds), view, access, confined=True)

    async def _run(self, command: str, view: FolderEnvironment, access: SandboxAccess) -> None:
        """On a model's code it starts in the sandbox, where a build usually needs no question."""
        run = partial(self._run_shown, command, view, access)
        if self._shell.sandbox.name and not await in_thread(_holds_only_own_code, view, self._consent):
            edits = await in_thread(_edits, view)
            view.record.ran_models_code = True
            await in_thread(view.save)
            done = await run(confined=True)
            if done.exit_code == 0:
                return
            if not (self._consent.ask and await self._consent.ask(edits, command, _WHY)):
                what = f"The setup command `{command}` failed in the sandbox, and had no approval to run outside it"
                next_step = "Make `worktree.setup` work offline, or run again with FORGE_TUI_SANDBOX=off."
                raise command_fault(what, done, next_step)
        done = await run(confined=False)
        if done.exit_code != 0:
            raise setup_fault(command, done)

    async def _run_shown(
        self, command: str, view: FolderEnvironment, access: SandboxAccess, *, confined: bool
    ) -> ShellResult:
        running = self._shell.run(command, view.folder, timeout=_SETUP_SECONDS, access=access, confined=confined)
        return await self._consent.show(command, running)


def _untracked_and_ignored(git: Git) -> set[str]:
    """The untracked files, ignored or not."""
    return {*untracked_paths(git), *untracked_paths(git, "-i", "--directory")}


def _holds_only_own_code(view: FolderEnvironment, consent: SetupConsent) -> bool:
    """Once a folder has been set up, commands and checks may have changed what git does not see in it."""
    git = Git(view.folder)
    if view.record.set_up or view.record.ran_models_code:
        return False
    if not git.succeeds("diff", "--quiet", "--no-ext-diff", consent.own_commit(), "--", ":(exclude).gsd"):
        return False
    return all(_is_provided(name, view) for name in _untracked_and_ignored(git))


def _is_provided(name: str, view: FolderEnvironment) -> bool:
    """Git lists a folder in place of its files when all of them are ignored."""
    path = Path(name)
    return any(path.is_relative_to(ours) or path in Path(ours).parents for ours in view.provided)


def _edits(view: FolderEnvironment) -> str:
    """A digest of the worktree's uncommitted files. A gate's checkout has none."""
    names = Git(view.folder).uncommitted() if view.is_worktree else []
    paths = [view.folder / name for name in names if not _is_provided(name, view)]
    return digest([(str(path), path.stat().st_ctime_ns if path.exists() else 0) for path in paths])
