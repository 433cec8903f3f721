import pytest

from forge_tui.journal import events as ev
from tests.support import agents
from tests.support.agents import DONE
from tests.support.mock_anthropic import MockApi, Play, Refuse, call, say, think

talk = agents.talk
TOO_LONG = Refuse(400, "invalid_request_error", "prompt is too long: 1000001 tokens > 1000000 maximum")
FULL = {"cache_read_input_tokens": 170_000}
WORK = [
    think("Hm."),
    say("The bound is off by one."),
    call("write_file", path="pages.py", content="LAST = 9\n"),
    call("run_command", command="echo 1 of 4 fail$((1 + 1))"),
]


async def test_the_task_the_rules_and_the_latest_words_come_back_verbatim(talk):
    it = talk(role="executor")
    it.repo.commit({"AGENTS.md": "Never use floats.\n"})
    it.api.inject(Play(WORK, usage=FULL), Play([say("Next: fix the test.")], usage=FULL), Play([DONE]))
    await it.stop_at(lambda event: isinstance(event, ev.ToolFinished) and "fail2" in event.output)
    it.run.emit(ev.Steered("Keep  the *old* order\nfor ties."))
    await it.converse()

    before, _, after = it.api.requests
    assert len(after["messages"]) == 1
    for kept in ["Fix the pagination.", "Keep  the *old* order\nfor ties.", "Next: fix the test.", "pages.py", "fail2"]:
        assert kept in it.told()
    assert after["system"] == before["system"]
    assert "Never use floats." in after["system"][0]["text"]
    assert "Next: fix the test." not in it.prose
    assert it.run.state.cost == pytest.approx(3 * 0.0025 + 2 * 0.017)


@pytest.mark.parametrize("no_notes", [TOO_LONG, Play([DONE]), Play([say("No")], "refusal")])
async def test_without_notes_from_the_model_the_summary_is_built_here(talk, no_notes):
    it = talk(role="executor")
    it.api.inject(Play(WORK, usage=FULL), no_notes, Play([call("submit", outcome="blocked")]))

    assert (await it.converse())["outcome"] == "blocked"
    assert "The bound is off by one." in it.told()


async def test_compacting_again_and_again_pauses(talk):
    it = talk(api=MockApi([[call("list_files")], [say("Notes.")]], usage=FULL))

    assert "summary did not help" in (await it.pause()).message
    assert len(it.events(ev.Compacted)) == 2


@pytest.mark.parametrize(
    "refusal",
    [
        TOO_LONG,
        Refuse(413, "request_too_large"),
        Refuse(400, "invalid_request_error", "messages.1.content.0: unknown block"),
        Play([say("And th")], "model_context_window_exceeded"),
    ],
)
async def test_a_refused_history_is_replaced_without_asking_for_a_summary(talk, refusal):
    it = talk(role="executor")
    it.api.inject(Play([*WORK, DONE]), refusal, Play([DONE]))
    await it.converse()
    it.run.emit(ev.MessageAdded("U-1", "test_last_page fails.", purpose=ev.Purpose.REPAIR))
    await it.converse()

    assert [len(request["messages"]) for request in it.api.requests] == [1, 3, 1]
    for kept in ["Fix the pagination.", "test_last_page fails.", "<files_changed>\npages.py", "fail2"]:
        assert kept in it.told()


async def test_a_local_summary_keeps_the_notes_of_the_one_before(talk):
    it = talk()
    it.api.inject(Play(WORK, usage=FULL), Play([say("Page 0 is special.")]), TOO_LONG, Play([say("Done.")]))
    await it.converse()
    assert it.told().count("Page 0 is special.") == 1


async def test_a_request_that_can_never_fit_pauses_with_the_providers_words(talk):
    it = talk()
    it.api.inject(*[TOO_LONG] * 9)
    assert "prompt is too long" in (await it.pause()).message
    assert len(it.api.requests) == 3


async def test_context_is_measured_from_the_last_request_and_not_the_running_total(talk):
    reads = [[call("read_file", path=f"{number}.txt")] for number in range(5)]
    it = talk(api=MockApi([*reads, [say("Done.")]], usage={"input_tokens": 100_000}))
    await it.converse()
    assert it.events(ev.Compacted) == []
