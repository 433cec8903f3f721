import pytest

from forge_tui.journal import events as ev
from forge_tui.providers.scripted import ScriptedModel
from tests.support import agents
from tests.support.mock_anthropic import MockApi, Play, call, say

talk = agents.talk


def endless(count):
    return [[call("read_file", path=f"{number}.txt")] for number in range(count)]


async def test_the_spend_cap_holds_across_resumes_until_it_is_raised(talk):
    it = talk(api=MockApi([*endless(6), [say("Done.")]], usage={"output_tokens": 100_000}))

    pause = await it.pause()
    assert (pause.cause, len(it.api.requests)) == ("budget_exhausted", 5)
    assert f"resume {it.run.state.id} --budget 10" in pause.next_step
    it.resume()
    await it.pause()
    assert len(it.api.requests) == 5

    it.run.emit(ev.RunConfigured("all", 10, ""))
    await it.converse()
    assert it.prose == ["Done."]


async def test_a_model_of_unknown_price_is_capped_by_tokens(talk):
    it = talk(api=MockApi(endless(9), usage={"input_tokens": 100_000}), models="local-llama", budget=0.3)

    pause = await it.pause()

    assert pause.cause == "budget_exhausted"
    assert "300,150 tokens at an unknown price" in pause.message
    assert [reply.cost for reply in it.events(ev.ModelReplied)] == [None] * 3


async def test_failed_streams_count_towards_the_cap(talk):
    it = talk([say("Hello.")], budget=1)
    it.api.inject(*[Play(fault="drop", usage={"input_tokens": 300_000})] * 3)

    assert (await it.pause()).cause == "budget_exhausted"
    assert len(it.api.requests) == 2


async def test_the_step_limit_outlasts_a_crash_and_only_the_person_resets_it(talk):
    it = talk(*endless(4), [say("Done.")], steps=3)

    assert "3 requests" in (await it.pause()).message
    it.resume(by_request=False)
    await it.pause()
    assert len(it.api.requests) == 3
    it.resume()
    await it.converse()
    assert it.prose == ["Done."]


async def test_the_time_limit_ends_a_reply_that_only_ever_pings(talk):
    it = talk([say("Thinking")], minutes=0.003)
    it.api.hold(0)
    assert "minutes" in (await it.pause()).message


@pytest.mark.parametrize("paths", [["README.md"], ["missing.txt"], ["README.md", "missing.txt"]])
async def test_a_model_that_repeats_itself_is_warned_then_paused_and_can_be_steered(talk, paths):
    it = talk(*[[call("read_file", path=path)] for path in paths] * 10)

    assert "same call" in (await it.pause()).message
    warned = ["repeating" in it.told(request) for request in range(len(it.api.requests))]
    assert not any(warned[:4]) and warned[-1]
    assert len(warned) < 10 * len(paths)

    it.run.emit(ev.Steered("Look in src/."))
    it.api.inject(Play([say("I see.")]))
    await it.converse()
    assert it.told().endswith("Look in src/.")


async def test_polling_a_job_whose_output_changes_is_left_alone(talk):
    poll = [call("run_command", command="echo tick >> job.log; wc -l < job.log"), call("read_file", path="README.md")]
    it = talk(*[poll] * 12, [say("Finished.")])
    await it.converse()
    assert [message.purpose for message in it.events(ev.MessageAdded)] == [""]


async def test_two_hundred_different_calls_run_through(talk):
    it = talk()
    it.model = ScriptedModel([*endless(200), [say("Done.")]])
    await it.converse()
    assert it.run.state.model_calls == 201
