import asyncio
import socket

import pytest

from forge_tui.journal import events as ev
from forge_tui.journal.file import JOURNAL_FILE
from forge_tui.providers.anthropic.stream import MessagesReader
from tests.support import agents
from tests.support.clock import skip_ahead, until
from tests.support.mock_anthropic import Play, Refuse, call, say, think

talk = agents.talk
OVERLOADED = Refuse(529, "overloaded_error", "Overloaded")
READ = call("read_file", path="README.md")


def limited(retry_after):
    return Refuse(429, "rate_limit_error", "Slow down", headers={"retry-after": retry_after})


async def test_passing_faults_are_retried_in_sight_and_a_spent_quota_pauses(talk):
    it = talk([say("Hello.")])
    quota = Refuse(429, "rate_limit_error", "You have reached it", code="enforced_spend_limit_reached")
    it.api.inject(limited("0.05"), OVERLOADED, Play(fault=OVERLOADED), quota)

    pause = await it.pause()

    retries = it.events(ev.RetryScheduled)
    assert [(retry.attempt, retry.limit) for retry in retries] == [(1, 3), (2, 3), (3, 3)]
    assert retries[0].delay == 0.05
    assert "overloaded" in retries[2].reason
    assert (pause.cause, len(it.api.requests)) == ("environment", 4)
    assert "credit" in pause.next_step
    assert it.prose == []


async def test_retries_end_at_the_cap(talk):
    it = talk()
    it.api.inject(*[OVERLOADED] * 9)
    assert (await it.pause()).message == "The API is overloaded. Gave up after 3 retries."
    assert len(it.api.requests) == 4


async def test_words_typed_during_a_countdown_go_with_the_retry(talk):
    it = talk([say("Hello.")])
    it.api.inject(OVERLOADED)
    it.run.watchers.append(lambda event, _: isinstance(event, ev.RetryScheduled) and it.run.emit(ev.Steered("Gently.")))
    await it.converse()
    assert it.told(1).endswith("Gently.")


async def test_a_countdown_can_be_stopped(talk):
    it = talk()
    it.api.inject(limited("200"))
    await it.stop_at(lambda event: isinstance(event, ev.RetryScheduled))
    assert it.run.state.waiting.delay == 200


@pytest.mark.parametrize(
    ("refusal", "advice"),
    [
        (Refuse(402, "billing_error"), "Add credit"),
        (Refuse(400, "invalid_request_error", "Your credit balance is too low"), "Add credit"),
        (Refuse(429, "rate_limit_error", "quota exhausted"), "Add credit"),
        (Refuse(404, "not_found_error", "model: claude-sonnet-5-6"), "tier_models"),
        (Refuse(404, "no such page"), "ANTHROPIC_BASE_URL"),
        (limited("3600"), "60 minutes"),
        (limited("Fri, 01 Jan 2100 00:00:00 GMT"), "minutes"),
    ],
)
async def test_what_waiting_cannot_cure_pauses_at_once_with_a_next_step(talk, refusal, advice):
    it = talk()
    it.api.inject(refusal)
    assert advice in (await it.pause()).next_step
    assert len(it.api.requests) == 1


async def test_a_wrong_key_pauses_at_once_and_is_repeated_nowhere(talk):
    it = talk(env={"ANTHROPIC_API_KEY": "sk-wrong-unsayable"})

    pause = await it.pause()

    assert "ANTHROPIC_API_KEY" in pause.next_step
    assert len(it.api.requests) == 1
    assert "unsayable" not in f"{pause} {pause.__cause__} {(it.run.folder / JOURNAL_FILE).read_text()}"


async def test_an_endpoint_that_has_never_answered_pauses_at_once(talk):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        it = talk(env={"ANTHROPIC_BASE_URL": f"http://me:secret@{address}"})
        pause = await it.pause()

    assert pause.message.startswith(f"{address} cannot be reached")
    assert it.events(ev.RetryScheduled) == []


@pytest.mark.parametrize(("fault", "reason"), [("silence", "silent"), ("close", "ended early"), ("drop", "was lost")])
async def test_a_broken_stream_is_retried_and_nothing_happens_twice(talk, fault, reason):
    it = talk([say("Counting."), call("run_command", command="echo ran >> count")], [say("Done.")])
    it.api.inject(Play(fault=fault))
    conversing = asyncio.ensure_future(it.converse())
    if fault == "silence":
        await until(lambda: it.prose)
        await until(lambda: it.events(ev.RetryScheduled) or skip_ahead(30))
    await conversing

    assert reason in it.events(ev.RetryScheduled)[0].reason
    assert it.prose == ["Counting.", "Done."]
    assert it.repo.read("count") == "ran\n"


async def test_a_quiet_stream_shows_the_wait_and_pings_keep_it_alive(talk, monkeypatch):
    it = talk([say("Let me think.")], stall_seconds=90)
    held, take, events = it.api.hold(0), MessagesReader.take, []

    def a_minute_apart(reader, event):
        events.append(event)
        if b'"ping"' in event:
            skip_ahead(60)
        take(reader, event)
        if it.run.state.waiting and it.prose and len(events) > 7:
            held.release()

    monkeypatch.setattr(MessagesReader, "take", a_minute_apart)
    await it.converse()

    assert len(it.api.requests) == 1


@pytest.mark.parametrize(
    "failure",
    [
        Refuse(404, "not_found_error", "model: claude-opus-5-6"),
        Refuse(400, "invalid_request_error", "This needs 30-day data retention"),
        Play([say("Half an ans"), call("run_command", command="touch ran")], "refusal"),
    ],
)
async def test_a_tier_falls_back_in_sight_and_stays_with_the_model_that_answered(talk, failure):
    it = talk([READ], [say("Done.")], models=["claude-opus-5-6", "claude-opus-5-5"])
    it.api.inject(failure)
    await it.converse()

    assert [request["model"][-3:] for request in it.api.requests] == ["5-6", "5-5", "5-5"]
    assert "Using `claude-opus-5-5`" in it.events(ev.Noticed)[0].text
    assert it.prose == ["Done."]
    assert not (it.repo.root / "ran").exists()


async def test_a_reply_that_failed_its_schema_is_paid_for_and_asked_for_again(talk):
    it = talk([say("Done.")])
    it.api.inject(Play([READ], "schema_enforcement_failed"))
    await it.converse()

    assert it.events(ev.ToolStarted) == []
    assert it.api.requests[0] == it.api.requests[1]
    assert it.run.state.model_calls == 2


async def test_thinking_that_is_refused_is_dropped_for_good(talk):
    it = talk([think("Old."), READ], [think("New."), READ], [say("Done.")])
    await it.stop_at(lambda event: isinstance(event, ev.ToolFinished))
    it.run.state.unit.started.system += " Changed."
    await it.converse()

    assert "bound to a different conversation" in it.api.violations.pop()
    it.resume()
    assert "Old." not in str(it.run.state.unit.messages)
    assert "New." in str(it.api.requests[-1])
