"""The pauses for an environment that cannot be prepared."""

from collections.abc import Iterator
from contextlib import contextmanager

from forge_tui.base.errors import Pause, is_disk_full
from forge_tui.base.git import GitError
from forge_tui.base.text import head_and_tail, printable
from forge_tui.sandbox.shell import ShellResult


def command_fault(what: str, done: ShellResult, next_step: str) -> Pause:
    how = "it timed out" if done.timed_out else f"exit code {done.exit_code}"
    return Pause("environment", f"{what} ({how}).\n{head_and_tail(printable(done.output), 2000)}".strip(), next_step)


def setup_fault(command: str, done: ShellResult) -> Pause:
    next_step = "Fix `worktree.setup` in your prefs, then resume."
    return command_fault(f"The setup command `{command}` failed", done, next_step)


@contextmanager
def pausing_on_errors() -> Iterator[None]:
    """Turns an error of the file system or of git into a pause. A full disk has a pause of its own."""
    try:
        yield
    except (OSError, GitError) as error:
        if is_disk_full(error):
            raise
        message = f"The worktree's environment could not be prepared: {error}."
        raise Pause("environment", message, "Put that right, then resume.") from error
