"""Plays a model's tool calls against the real toolbox, policy, shell and git."""

import asyncio
from itertools import count

import pytest

from forge_tui.agent.policy.approvals import Policy
from forge_tui.agent.policy.path_boundary import PolicyRefusal
from forge_tui.agent.roles import load_role
from forge_tui.agent.tools.toolbox import Toolbox
from forge_tui.journal import events as ev
from forge_tui.prefs.contracts import Contracts
from forge_tui.prefs.schema import Permissions, Prefs
from forge_tui.sandbox.backend import Sandbox, find_sandbox
from forge_tui.sandbox.shell import SandboxAccess, Shell
from tests.support.live_run import start_run


def real_sandbox():
    sandbox = find_sandbox()
    if not sandbox.name:
        pytest.skip("there is no working sandbox here")
    return sandbox


def add_worktree(repo):
    folder = repo.root.parent / "task" / "work"
    repo.git("worktree", "add", "-q", "-b", "task", str(folder))
    return folder


def command(text, **arguments):
    return "run_command", {"command": text, **arguments}


class ToolHarness:
    """A unit at work in `folder`, which is the checkout unless given. Further options are those of `start_run`."""

    def __init__(self, repo, folder=None, *, role="executor", sandbox=None, allow=(), deny=(), checks=(), **options):
        self.folder, sandbox, contracts = folder or repo.root, sandbox or Sandbox(), Contracts()
        self.run = start_run(repo, folder=self.folder, sandbox=sandbox.name, **options)
        prefs = Prefs(permissions=Permissions(allow=list(allow), deny=list(deny)))
        self.policy = Policy(self.run, repo.handle, self.folder, contracts, prefs, sandbox, checks)
        self.shell = Shell(repo.handle, sandbox, repo.root.parent / "logs")
        task, role = self.run.state.task, load_role(contracts, role)
        self.toolbox = Toolbox(self.run, repo.handle, task, role, contracts, self.policy, self.shell, self._access)
        self.run.emit(ev.UnitStarted("unit", task.id, role.name, "scripted", "", self.toolbox.schemas()))
        self.unit = self.run.state.unit
        self._ids = count(1)

    async def _access(self):
        return SandboxAccess()

    def reply(self, *calls):
        """The model makes these (tool, arguments) calls, and nothing answers them yet."""
        blocks = [
            {"type": "tool_use", "id": f"c{next(self._ids)}", "name": name, "input": given} for name, given in calls
        ]
        self.run.emit(ev.ModelReplied("unit", "scripted", blocks, "tool_use", ev.Usage(), 0))

    async def answer(self):
        try:
            await self.toolbox.answer(self.unit)
        finally:
            await self.shell.close()
        return self.results

    async def calls(self, *calls):
        self.reply(*calls)
        return await self.answer()

    async def call(self, tool, **arguments):
        return (await self.calls((tool, arguments)))[0]

    async def sh(self, text, **arguments):
        return (await self.calls(command(text, **arguments)))[0]

    async def stop_at(self, kind):
        """Answers the open calls, and presses stop at the first event of this kind."""
        answering = asyncio.ensure_future(self.answer())
        self.run.watchers.append(lambda event, _: isinstance(event, kind) and answering.cancel())
        with pytest.raises(asyncio.CancelledError):
            await answering
        self.run.watchers.pop()
        return self.results

    def risk(self, text):
        try:
            risks = [concern.risk for concern in self.policy.assess(text).concerns]
        except PolicyRefusal:
            return "refused"
        return next((risk for risk in ("high", "medium") if risk in risks), "low")

    @property
    def results(self):
        return [call.finished for call in self.unit.calls]

    @property
    def questions(self):
        return [event.question for event in self.run.events if isinstance(event, ev.Asked)]
