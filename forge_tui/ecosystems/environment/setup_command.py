"""Runs `worktree.setup`, outside the sandbox only on the user's own code or with their consent."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import NamedTuple

from forge_tui.base.digests import digest
from forge_tui.base.git import Git
from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.environment.inventory import untracked_paths
from forge_tui.ecosystems.environment.provisioning import FolderEnvironment
from forge_tui.sandbox.shell import SandboxAccess, Shell, ShellResult

SETUP_SECONDS = 1800
_WHY = (
    "Your setup command fails in the sandbox, and would run outside it with your rights. "
    "It can run any file that the task has changed."
)

# Takes a digest of the edits that a yes is for, the command, and the reason to show.
AskConsent = Callable[[str, str, str], Awaitable[bool]]


class SetupConsent(NamedTuple):
    own_commit: Callable[[], str]  # The user's code, as it was before any model worked on it. Blocks.
    ask: AskConsent | None = None


class SetupResult(NamedTuple):
    done: ShellResult
    confined: bool


async def run_setup(
    command: str, view: FolderEnvironment, shell: Shell, access: SandboxAccess, consent: SetupConsent
) -> SetupResult:
    """On a model's code it starts in the sandbox, where a build usually needs no question."""
    confined = bool(shell.sandbox.name) and not await in_thread(_holds_only_own_code, view, consent)
    edits = await in_thread(_edits, view) if confined else ""
    if confined:
        view.record.ran_models_code = True
        await in_thread(view.save)
    done = await shell.run(command, view.folder, timeout=SETUP_SECONDS, access=access, confined=confined)
    if confined and done.exit_code != 0 and consent.ask and await consent.ask(edits, command, _WHY):
        return SetupResult(
            await shell.run(command, view.folder, timeout=SETUP_SECONDS, access=access, confined=False), False
        )
    return SetupResult(done, confined)


def untracked_and_ignored(git: Git) -> set[str]:
    """The untracked files, ignored or not."""
    return {*untracked_paths(git), *untracked_paths(git, "-i", "--directory")}


def _holds_only_own_code(view: FolderEnvironment, consent: SetupConsent) -> bool:
    """Once a folder has been set up, commands and checks may have changed what git does not see in it."""
    git = Git(view.folder)
    if view.record.set_up or view.record.ran_models_code:
        return False
    if not git.succeeds("diff", "--quiet", "--no-ext-diff", consent.own_commit(), "--", ":(exclude).gsd"):
        return False
    return all(is_provided(name, view) for name in untracked_and_ignored(git))


def is_provided(name: str, view: FolderEnvironment) -> bool:
    """Git lists a folder in place of its files when all of them are ignored."""
    path = Path(name)
    return any(path.is_relative_to(ours) or path in Path(ours).parents for ours in view.provided)


def _edits(view: FolderEnvironment) -> str:
    """A digest of the worktree's uncommitted files. A gate's checkout has none."""
    names = Git(view.folder).uncommitted() if view.is_worktree else []
    paths = [view.folder / name for name in names if not is_provided(name, view)]
    return digest([(str(path), path.stat().st_ctime_ns if path.exists() else 0) for path in paths])
