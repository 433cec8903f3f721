"""An agent with its real tools, talking through the real SDK to the mock API."""

import asyncio
from contextlib import AsyncExitStack

import pytest

from forge_tui.agent.loop import Agent
from forge_tui.agent.policy.approvals import Policy
from forge_tui.agent.roles import load_role
from forge_tui.agent.subagents import Subagents
from forge_tui.agent.tools.toolbox import Toolbox
from forge_tui.base.errors import Pause
from forge_tui.journal import events as ev
from forge_tui.journal.file import read_journal
from forge_tui.journal.state import ModelEntry
from forge_tui.prefs.contracts import Contracts
from forge_tui.prefs.schema import Prefs, Retry, TierModels
from forge_tui.providers.anthropic.provider import connect
from forge_tui.providers.model_ref import ModelRef
from forge_tui.sandbox.backend import Sandbox
from forge_tui.sandbox.shell import SandboxAccess, Shell
from tests.support.live_run import start_run
from tests.support.mock_anthropic import MockApi, call

DONE = call("submit", outcome="done")
QUICK_RETRIES = Retry(max_transient_retries=3, base_backoff_ms=1)


class AgentHarness:
    def __init__(self, repo, api, model, role, models, budget):
        self.repo, self.api, self.model, self.role = repo, api, model, role
        self.prefs = Prefs(retry=QUICK_RETRIES, tier_models=TierModels(standard=models))
        self.run = start_run(repo, approve="all", budget=budget)
        self.shell = Shell(repo.handle, Sandbox(""), self.run.folder / "logs")

    async def converse(self):
        """Builds everything anew, as a resumed engine does."""
        agent = self._agent(self.role)
        return await agent.converse(await agent.open("U-1", "Fix the pagination.", "user"))

    def _agent(self, name, _model_refs=()):
        run, contracts = self.run, Contracts(self.repo.root)
        role, task = load_role(contracts, name), run.state.task
        policy = Policy(run, self.repo.handle, self.repo.root, contracts, self.prefs, self.shell.sandbox, [])
        subagents = Subagents(self._agent, [ModelRef("anthropic")])
        toolbox = Toolbox(run, self.repo.handle, task, role, contracts, policy, self.shell, _access, None, subagents)
        return Agent(run, task, role, contracts, self.prefs, self.model, toolbox)

    async def pause(self):
        with pytest.raises(Pause) as raised:
            await self.converse()
        return raised.value

    async def stop_at(self, happened):
        """Presses stop at the first event for which `happened` is true."""
        conversing = asyncio.ensure_future(self.converse())

        def watch(event, _line):
            if not conversing.cancelling() and happened(event):
                conversing.cancel()

        self.run.watchers.append(watch)
        await asyncio.wait([conversing])
        self.run.watchers.remove(watch)
        assert conversing.cancelled(), conversing.result()

    def resume(self, *, by_request=True):
        """Forgets everything that is not in the journal."""
        self.run.state = read_journal(self.run.folder)
        self.run.emit(ev.RunResumed(by_request=by_request))

    def events(self, kind):
        return [event for event in self.run.events if isinstance(event, kind)]

    @property
    def prose(self):
        return [entry.text for entry in self.run.state.entries if isinstance(entry, ModelEntry)]

    def told(self, request=-1):
        """The text and the results in the last message of a request."""
        content = self.api.requests[request]["messages"][-1]["content"]
        return "\n".join(block.get("text") or block["content"] for block in content)


async def _access():
    return SandboxAccess()


@pytest.fixture
async def talk(repo, monkeypatch):
    """`talk(replies, ...)`; further keywords are terms of loop.md. No request may break a rule of the API."""
    async with AsyncExitStack() as stack:

        def start(*replies, role="chat", models="claude-sonnet-5-6", budget=5.0, api=None, env=None, **terms):
            api = stack.enter_context(api or MockApi(replies))
            for name, value in (api.env | (env or {})).items():
                monkeypatch.setenv(name, value)
            lines = "".join(f"{name}: {value}\n" for name, value in terms.items())
            repo.write({".gsd/contracts/loop.md": f"~~~yaml\n{lines}~~~\n"})
            started = AgentHarness(repo, api, connect(), role, models, budget)
            stack.callback(_assert_no_violations, api)
            stack.callback(started.run.close)
            stack.push_async_callback(started.shell.close)
            stack.push_async_callback(started.model.close)
            return started

        yield start


def _assert_no_violations(api):
    assert api.violations == []
