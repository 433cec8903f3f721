import json

import pytest

from forge_tui.journal import events as ev
from forge_tui.providers import WEB_SEARCH_TOOL, ModelRequest
from forge_tui.providers.openai.responses_request import responses_body
from forge_tui.providers.openai.responses_stream import ResponsesReader
from forge_tui.providers.reply import StreamingReply
from tests.support import agents
from tests.support.mock_anthropic import Play, Refuse, call, say

talk = agents.talk
EXPLORE = call("explore", question="Where is the title?")
READ = call("read_file", path="README.md")


def play(*replies):
    return [reply if isinstance(reply, Play | Refuse) else Play(reply) for reply in replies]


async def test_only_the_explorers_report_reaches_the_model_and_its_cost_counts(talk):
    agent = talk()
    write = call("write_file", path="new.txt", content="x")
    agent.api.inject(*play([EXPLORE], [READ, write], [say("At README.md:1.")], [say("Done.")]))
    await agent.converse()

    _, sent_off, _, last = agent.api.requests
    assert {tool["name"] for tool in sent_off["tools"]} == {"list_files", "read_file", "search_text", "find_symbol"}
    assert "pagination" not in json.dumps(sent_off) and not (agent.repo.root / "new.txt").exists()
    assert agent.told() == "At README.md:1." and "# Sample" not in json.dumps(last)
    state = agent.run.state
    assert state.model_calls == 4 and state.cost == sum(reply.cost for reply in agent.events(ev.ModelReplied))
    assert state.unit.id == "U-1" and agent.prose == ["Done."]


async def test_an_explorer_goes_on_where_it_was_after_a_pause(talk):
    agent = talk()
    agent.api.inject(*play([EXPLORE], [READ], Refuse(402), [say("Found.")], [say("Done.")]))
    assert (await agent.pause()).cause == "environment"
    agent.resume()
    await agent.converse()
    assert "# Sample" in agent.told(3) and agent.told() == "Found."


async def test_a_stopped_explorer_is_taken_up_again_and_a_finished_one_is_not(talk):
    agent = talk()
    agent.api.inject(*play([EXPLORE], [READ]))
    await agent.stop_at(lambda event: isinstance(event, ev.ToolFinished))
    agent.resume()
    agent.api.inject(*play([EXPLORE], [say("Found.")], [EXPLORE], [say("Again.")], [say("Done.")]))
    await agent.converse()
    assert "# Sample" in agent.told(-4) and agent.told(-2) == "Where is the title?"


async def test_a_search_uses_the_providers_tool_and_is_paid_for(talk):
    agent = talk()
    pages = [{"type": "web_search_result", "title": "Notes", "url": "https://docs.test/7", "encrypted_content": "x"}]
    blocks = [{"type": "web_search_tool_result", "tool_use_id": "s", "content": pages}, say("Version 7.")]
    searched = Play(blocks, usage={"server_tool_use": {"web_search_requests": 2}})
    agent.api.inject(*play([call("web_search", query="latest vite")], searched, [say("Done.")]))
    await agent.converse()

    assert [tool["type"] for tool in agent.api.requests[1]["tools"]] == ["web_search_20250305"]
    assert "Version 7." in agent.told() and "- Notes: https://docs.test/7" in agent.told()
    plain, search, _ = agent.events(ev.ModelReplied)
    assert search.cost == pytest.approx(plain.cost + 0.02)


@pytest.mark.parametrize("answer", [Refuse(400, "invalid_request_error", "Search is off"), [say("From memory.")]])
async def test_a_search_that_the_provider_does_not_make_fails_and_the_run_goes_on(talk, answer):
    agent = talk()
    agent.api.inject(*play([call("web_search", query="latest vite")], answer, [say("Done.")]))
    await agent.converse()
    assert "Do without it" in agent.told() and "memory" not in agent.told()


def test_openai_is_asked_for_its_own_search_and_each_one_is_counted():
    request, reply = ModelRequest("gpt-6.2-sol", "", [WEB_SEARCH_TOOL], [], None, 1000, 1), StreamingReply()
    assert responses_body(request, "openai")["tools"] == [{"type": "web_search"}]
    output = [{"type": "web_search_call"}, {"type": "message", "content": [{"type": "output_text", "text": "Seven."}]}]
    ResponsesReader(request, reply, "openai").take_whole({"output": output, "usage": {"input_tokens": 9}})
    assert reply.usage.web_searches == 1 and reply.blocks[0]["text"] == "Seven."
