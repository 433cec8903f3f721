"""Following a run over a real socket."""

import asyncio
from contextlib import closing

import pytest

from forge_tui.client.run_client import EngineLost, RunClient
from forge_tui.journal import events as ev
from forge_tui.journal.orders import CaughtUp, ResumeRun, Stop
from forge_tui.journal.state import RunState
from forge_tui.journal.store import RunStore
from tests.support.event_stories import Story


async def test_a_runs_past_is_never_news_whatever_the_clocks_say(repo):
    story = Story(repo, "Fix it").add(*[ev.Noticed("x" * 100_000)] * 15)  # More than one read of the socket.
    async with story.live() as run:
        known = RunState(id=story.id, updated_at=run.state.updated_at + 3600)
        socket = RunStore(repo.handle).holder(story.id).socket
        with closing(RunClient(repo.root, socket, known)) as client:
            client.send(Stop())
            changes = client.changes()

            assert await anext(changes) == [CaughtUp()]
            assert len(client.state.entries) == len(run.state.entries) > 15

            run.emit(news := ev.Noticed("Later."))
            assert await anext(changes) == [news]
            assert client.state.entries[-1].text == "Later."


@pytest.mark.parametrize(
    ("sent", "cause"),
    [(b"", "stopped"), (b'{"type":"CatchingUp"}\n{"ty', "stopped"), (b'{"type":"unheard_of"}\n', "unreadable")],
)
async def test_a_lost_engine_pauses_the_run_as_it_was_known(repo, tmp_path, monkeypatch, sent, cause):
    def engine(_reader, writer):
        writer.write(sent)
        writer.close()

    monkeypatch.chdir(tmp_path)  # A socket's path must be short.
    async with await asyncio.start_unix_server(engine, "engine"):
        client = RunClient(repo.root, "engine", RunState(id="r", status="running"), next_step_on_loss="Resume.")
        [[lost]] = [changes async for changes in client.changes()]

    assert (lost.cause, lost.was_running, client.is_live) == (cause, True, False)
    assert (client.state.status, client.state.message, client.state.next_step) == ("paused", lost.problem, "Resume.")


async def test_an_order_to_an_engine_that_cannot_be_reached_is_reported_as_unanswered(repo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    client = RunClient(repo.root, "nobody-listens")
    client.send(ResumeRun("r"))
    assert client.is_live

    problem = "The engine cannot be reached: No such file or directory."
    assert [changes async for changes in client.changes()] == [[EngineLost("unreachable", problem, True, False)]]
    assert not client.is_live
