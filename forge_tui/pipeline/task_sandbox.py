"""Where a task's commands run."""

from collections.abc import Awaitable, Mapping
from pathlib import Path

from forge_tui.agent.policy.approvals import Policy
from forge_tui.base.text import one_line
from forge_tui.base.threads import shielded
from forge_tui.ecosystems.environment import TaskEnvironment
from forge_tui.ecosystems.environment.setup_command import SetupConsent
from forge_tui.journal.evidence import Check
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.state import TaskState
from forge_tui.pipeline.setup import RunSetup
from forge_tui.pipeline.shown_commands import shown_as_check
from forge_tui.sandbox.shell import SandboxAccess, Shell, ShellResult


class TaskSandbox:
    """Holds a task's shell, its installed dependencies and its policy. Making one reads files.

    `home` is the folder for its logs and installs.
    """

    def __init__(self, run: LiveRun, setup: RunSetup, task: TaskState, home: Path) -> None:
        self._run = run
        self._task = task
        self._folder = Path(task.place.folder)
        self.shell = Shell(setup.repo, setup.sandbox, home / "logs")
        consent = SetupConsent(self._users_commit, self._may_set_up, self._show_setup)
        self.environment = TaskEnvironment(setup.repo, home, setup.prefs, self.shell, consent)
        self.policy = policy_for(run, setup, task)
        self.variables: Mapping[str, str] = {}  # What its latest command was given.

    async def access(self) -> SandboxAccess:
        """Prepares the task's folder for commands, and returns what they may reach."""
        prepared = await self.environment.prepare(self._folder)
        for note in prepared.notes:
            self._run.notice_once(note)
        self.variables = prepared.access.variables
        return prepared.access

    async def close(self) -> None:
        await shielded(self.shell.close())

    def _users_commit(self) -> str:
        """Returns the base of the run's first task. A later task may build on a model's work."""
        return next(iter(self._run.state.tasks.values()), self._task).place.base

    async def _may_set_up(self, edits: str, command: str, why: str) -> bool:
        """Asks whether the setup command may run. One yes serves all the trees that the gate derives from this one."""
        tree = self._task.changes.tree if self._task.changes else self._task.place.base
        return await self.policy.for_risk(f"setup-{tree}-{edits}", command, why)

    async def _show_setup(self, command: str, running: Awaitable[ShellResult]) -> ShellResult:
        command = self.shell.redact(command)  # The journal keeps a check as it stands.
        check = Check(one_line(command, 40), command, "lint")
        return await shown_as_check(self._run, self._task.id, check, "set-up", running)


def policy_for(run: LiveRun, setup: RunSetup, task: TaskState) -> Policy:
    """Returns the policy for commands in the task's folder. Reads files."""
    return Policy(run, setup.repo, Path(task.place.folder), setup.contracts, setup.prefs, setup.sandbox, task.checks)
