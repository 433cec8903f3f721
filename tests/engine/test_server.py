"""The engine as a process of its own, with the real SDK."""

import asyncio
import os
import signal
from pathlib import Path

import pytest

from forge_tui.client.run_client import RunClient
from forge_tui.journal import events as ev
from forge_tui.journal.orders import GiveAnswer, Refused, StartRun, Steer
from forge_tui.journal.questions import Answer
from forge_tui.journal.state import ModelEntry, RunState
from forge_tui.journal.store import RunStore
from tests.support.forge import BUGGY, CHECK, DONE, FIX, say
from tests.support.mock_anthropic import MockApi


class Cockpit:
    def __init__(self, *where):
        self.link, self.refusals = RunClient(*where), []
        self._changes = self.link.changes()

    @property
    def state(self):
        return self.link.state or RunState()

    async def until(self, condition):
        async with asyncio.timeout(60):
            while not condition(self.state):
                self.refusals += [change for change in await anext(self._changes) if isinstance(change, Refused)]

    async def until_the_engine_is_gone(self):
        with pytest.raises(StopAsyncIteration):
            await self.until(lambda _: False)


def prose(state):
    return [entry.text for entry in state.entries if isinstance(entry, ModelEntry)]


@pytest.fixture
def serve(monkeypatch):
    def start(api):
        for name, value in api.env.items():
            monkeypatch.setenv(name, value)
        return api

    return start


async def test_closing_the_cockpit_leaves_the_run_going_and_another_can_take_over(repo, serve):
    repo.commit(BUGGY)
    with serve(MockApi([[say("Fixing it."), FIX, DONE]])) as api:
        held = api.hold(turn=0)
        first = Cockpit(repo.root)
        first.link.send(StartRun("task", ""))
        first.link.send(StartRun("task", "Fix the answer", ev.Options(route="small", checks=[CHECK])))
        await first.until(lambda state: prose(state) == ["Fixing it."])
        assert [refusal.message for refusal in first.refusals] == ["The request is empty."]
        first.link.close()

        holder = RunStore(repo.handle).holder(first.state.id)
        assert Path(holder.socket).parent.stat().st_mode & 0o077 == 0
        second = Cockpit(repo.root, holder.socket)
        await second.until(lambda state: prose(state) == ["Fixing it."])
        held.release()
        await second.until(lambda state: state.question)
        second.link.send(GiveAnswer(second.state.question.id, Answer("merge")))
        await second.until(lambda state: state.status == "completed")
        second.link.close()

    assert (repo.read("answer.txt"), prose(second.state)) == ("42\n", ["Fixing it."])


async def test_one_engine_serves_turn_after_turn_and_saves_on_sigterm(repo, serve):
    with serve(MockApi([[say("One.")], [say("Two.")]])) as api:
        api.hold(turn=1)
        cockpit = Cockpit(repo.root)
        cockpit.link.send(StartRun("chat", "Count"))
        await cockpit.until(lambda state: state.status == "completed")
        cockpit.link.send(Steer("Go on"))
        await cockpit.until(lambda state: prose(state) == ["One.", "Two."])

        store = RunStore(repo.handle)
        os.kill(store.holder(cockpit.state.id).pid, signal.SIGTERM)
        await cockpit.until_the_engine_is_gone()

    assert cockpit.state.message == store.load(cockpit.state.id).message == "Stopped. All work is kept."
