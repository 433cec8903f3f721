import asyncio

import pytest

from forge_tui.journal import events as ev
from forge_tui.journal.file import JOURNAL_FILE
from forge_tui.prefs.schema import Prefs, TierModels
from forge_tui.providers.scripted import ScriptedModel
from tests.support import agents
from tests.support.agents import DONE
from tests.support.anthropic_api_rules import unmarked
from tests.support.mock_anthropic import MockApi, Play, call, say, think

talk = agents.talk
READ = call("read_file", path="README.md")


def shell(command):
    return call("run_command", command=command)


async def test_an_executor_works_until_it_submits(talk):
    write = call("write_file", path="fix.py", content="FIXED = True\n")
    it = talk([think("Look first."), say("Reading."), READ], [write, DONE], role="executor")

    assert (await it.converse())["outcome"] == "done"

    assert "# Sample" in it.told()
    assert it.repo.read("fix.py") == "FIXED = True\n"
    assert it.prose == ["Look first.", "Reading."]
    assert {(event.kind, event.tool) for event in it.events(ev.Streamed)} >= {
        ("thinking", ""),
        ("text", ""),
        ("tool_use", "write_file"),
    }
    assert it.run.state.cost == pytest.approx(2 * (1000 * 2 + 50 * 10) / 1e6)
    assert it.api.connections == 1


async def test_a_finished_unit_asks_nothing_more_until_it_is_reopened(talk):
    it = talk([DONE], [call("submit", outcome="blocked")], role="executor")
    await it.converse()
    it.resume()
    await it.converse()
    assert len(it.api.requests) == 1

    it.run.emit(ev.MessageAdded("U-1", "test_pages fails.", purpose=ev.Purpose.REPAIR))

    assert (await it.converse())["outcome"] == "blocked"
    assert it.told().endswith("test_pages fails.")


async def test_the_first_chat_request_is_small_and_hides_where_the_checkout_is(talk):
    it = talk([say("Hi.")])
    await it.converse()

    request = str(it.api.requests[0])
    assert len(request) < 7000
    assert str(it.repo.root) not in request


async def test_a_server_without_chunks_or_keep_alive_works(talk):
    it = talk(api=MockApi([[READ], [say("Done.")]], chunked=False))
    await it.converse()
    assert it.prose == ["Done."]


async def test_calls_that_share_an_id_are_each_answered(talk):
    it = talk([shell("echo one") | {"id": "same"}, shell("echo two") | {"id": "same"}], [say("Done.")])
    await it.converse()
    assert "one" in it.told() and "two" in it.told()


async def test_a_burst_of_deltas_makes_few_events(talk):
    text = "All work and no play. " * 2000
    it = talk([say(text)])
    await it.converse()

    assert "".join(event.text for event in it.events(ev.Streamed)) == text
    assert len(it.events(ev.Streamed)) < 500  # Of 2,200. A slower machine has time for more.


async def test_words_typed_during_the_last_reply_are_answered(talk):
    it = talk([say("Done.")], [say("And that too.")])
    held = it.api.hold(0)
    conversing = asyncio.ensure_future(it.converse())
    await asyncio.to_thread(held.reached.wait)
    it.run.emit(ev.Steered("Keep the order."))
    it.run.emit(ev.Steered("And the tests."))
    held.release()
    await conversing

    assert it.told() == "Keep the order.\nAnd the tests."
    assert it.run.state.steers == []


async def test_an_executor_that_never_submits_is_reminded_and_then_paused(talk):
    it = talk(*[[say("All tests pass!")]] * 3, [DONE], role="executor")

    assert "without submitting" in (await it.pause()).message
    assert len(it.api.requests) == 3
    assert "`submit`" in it.told()
    it.resume()
    assert await it.converse()


@pytest.mark.parametrize("crash", [False, True])
async def test_every_call_has_a_result_and_the_cut_one_is_not_rerun(talk, crash):
    calls = [shell("echo one"), shell("echo ran >> count; echo started; exec sleep 60"), shell("echo three")]
    it = talk(calls, [say("Understood.")])
    await it.stop_at(lambda event: isinstance(event, ev.ToolPrinted) and "started" in event.text)
    if crash:
        journal = it.run.folder / JOURNAL_FILE
        records = journal.read_text().splitlines(keepends=True)
        cut = [at for at, record in enumerate(records) if '"tool_started"' in record][1]
        journal.write_text("".join(records[: cut + 1]))
    it.resume(by_request=not crash)
    await it.converse()

    one, cut, _ = (result["content"] for result in it.api.requests[-1]["messages"][-1]["content"])
    assert "one" in one
    assert "unknown" in cut
    assert it.repo.read("count") == "ran\n"


@pytest.mark.parametrize(
    ("arguments", "stop_reason", "advice"),
    [
        ('{"path": "a.py", "content": "half', "max_tokens", "cut off"),
        ('{"path": "a.py", "content": "half"}', "max_tokens", "cut off"),
        ('{"path": "a.py", "content": half}', "tool_use", "malformed"),
    ],
)
async def test_a_broken_write_is_not_run_and_its_repeats_are_capped(talk, arguments, stop_reason, advice):
    it = talk()
    it.api.inject(*[Play([{"type": "tool_use", "name": "write_file", "input": arguments}], stop_reason)] * 9)

    assert (await it.pause()).cause == "agent_error"

    assert not (it.repo.root / "a.py").exists()
    assert advice in it.told()
    assert len(it.api.requests) == 4


async def test_text_that_was_cut_off_is_continued(talk):
    it = talk()
    it.api.inject(Play([say("The first half")], "max_tokens"), Play([say("and the rest.")]))
    await it.converse()
    assert it.prose == ["The first half", "and the rest."]


async def test_a_paused_turn_is_sent_back_as_it_is(talk):
    it = talk()
    it.api.inject(Play([say("Searching.")], "pause_turn"), Play([READ]), Play([say("Found.")], "stop_sequence"))
    await it.converse()

    assert it.api.requests[1]["messages"][-1] == {"role": "assistant", "content": [say("Searching.")]}
    assert it.prose == ["Searching.", "Found."]


async def test_blocks_go_back_exactly_after_a_resume_on_another_model(talk):
    opaque = [{"type": "redacted_thinking", "data": "c2VjcmV0"}, {"type": "novelty", "weight": [1, None]}]
    it = talk([think(""), think("Hm."), *opaque, say(""), say(" \n"), READ], [say("Done.")])
    await it.stop_at(lambda event: isinstance(event, ev.ToolFinished))
    it.resume()
    it.prefs = Prefs(tier_models=TierModels(standard="claude-opus-5-6"))
    await it.converse()

    came = it.events(ev.ModelReplied)[0].blocks
    assert it.api.requests[-1]["model"] == "claude-opus-5-6"
    assert it.api.requests[-1]["messages"][1]["content"] == [*came[:4], came[-1]]
    assert came[2:4] == opaque


@pytest.mark.parametrize("nothing", [[], [say("")], [think("Nothing to add.")]])
async def test_an_empty_reply_ends_the_turn_and_is_never_sent(talk, nothing):
    it = talk()
    it.api.inject(Play([think("Hm."), READ]), Play(nothing), Play([think("So."), READ]), Play([say("Yes.")]))
    await it.converse()
    it.run.emit(ev.Steered("Are you there?"))
    await it.converse()

    assert it.prose[-1] == "Yes."


async def test_each_request_extends_the_one_before_whatever_changes_on_disk(talk):
    it = talk([shell("echo 'Use tabs.' > AGENTS.md")], [READ], [say("Done.")])
    it.repo.commit({"AGENTS.md": "Use spaces.\n"})
    await it.stop_at(lambda event: isinstance(event, ev.ToolFinished))
    it.resume()
    await it.converse()

    first, *_, before, last = it.api.requests
    assert "Use spaces." in first["system"][0]["text"]
    assert (first["system"], first["tools"]) == (last["system"], last["tools"])
    assert unmarked(last["messages"][:-2]) == unmarked(before["messages"])
    assert all("cache_control" in part for part in (last, last["system"][-1], last["messages"][-3]["content"][-1]))
    assert "cache_control" not in str(it.run.state.unit.messages)


async def test_a_stop_mid_stream_runs_no_tool_and_keeps_what_was_shown_and_spent(talk):
    it = talk([say("I will now delete it."), shell("rm README.md")])
    it.api.hold(0)
    await it.stop_at(lambda event: isinstance(event, ev.Streamed) and event.tool)
    it.resume()

    assert it.events(ev.ToolStarted) == []
    assert len(it.api.requests) == 1
    assert it.prose == ["I will now delete it."]
    assert it.run.state.cost > 1000 * 2 / 1e6
    assert [message["role"] for message in it.run.state.unit.messages] == ["user"]


async def test_a_fault_of_ours_is_not_retried_or_blamed_on_the_model(talk):
    it = talk()
    it.model = ScriptedModel([[{"type": "no such block"}]])

    with pytest.raises(KeyError, match="no such block"):
        await it.converse()
    assert it.events(ev.RetryScheduled) == []


async def test_a_scripted_model_finds_its_place_after_a_stop_at_any_record(talk):
    script = [[think("Hm."), say("Reading."), READ], [say("Fine.")], [DONE]]
    for records in range(1, 7):
        it = talk(role="executor")
        it.model = ScriptedModel(script)
        await it.stop_at(lambda _, run=it.run, least=records + 4: sum(not e.transient for e in run.events) >= least)
        it.resume(by_request=False)

        assert (await it.converse())["outcome"] == "done"
        assert sum(reply.kept for reply in it.events(ev.ModelReplied)) == 3
        assert (it.run.state.unit.model, it.run.state.cost) == ("scripted", 0)
