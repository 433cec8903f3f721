import asyncio
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forge_tui.base.errors import ForgeError
from forge_tui.present.result import last_answer
from forge_tui.providers import ModelRequest, TransientModelError
from forge_tui.providers.openai.chat_stream import ChatReader
from forge_tui.providers.openai.responses_stream import ResponsesReader
from forge_tui.providers.reply import StreamingReply
from forge_tui.providers.scripted import think
from tests.support.event_streams import frames, read
from tests.support.forge import BUGGY, CHECK, DONE, FIX, call, say
from tests.support.mock_anthropic import MockApi, Refuse
from tests.support.mock_openai import OPENAI_KEY, MockOpenAI, chat_events, responses_events
from tests.support.providers import ForgeWithProviders, notes, set_prefs

READ = call("read_file", path="answer.txt")
HELLO = ModelRequest("any", "Help.", [], [{"role": "user", "content": [say("Hello")]}], None, 100, 5)
OLLAMA = {"/v1/models": {"data": [{"id": "qwen3:latest"}]}, "/api/show": {"capabilities": ["completion", "tools"]}}


def use(api, models, **more):
    set_prefs(tier_models={"standard": models}, endpoints={"openai": api.url, "lab": api.url}, **more)


async def ask(repo):
    repo.commit(BUGGY)
    return await ForgeWithProviders(repo).run("What is the answer?", "ask")


async def test_a_task_goes_through_responses_with_its_reasoning_replayed(repo, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", OPENAI_KEY)
    repo.commit(BUGGY)
    with MockOpenAI([[think("Hm."), say("Reading."), READ], [FIX, DONE]]) as api:
        use(api, "gpt-6.2-sol")
        state = await ForgeWithProviders(repo).run(checks=[CHECK], ship="merge")

    assert (state.status, repo.read("answer.txt"), api.keys) == ("completed", "42\n", {f"Bearer {OPENAI_KEY}"})
    _, reasoning, words, *_ = api.requests[1]["input"]
    assert (reasoning["encrypted_content"], words["phase"], api.requests[1]["store"]) == (
        "sealed-1",
        "commentary",
        False,
    )
    usage = state.unit.last_reply.usage
    assert (usage.input, usage.cache_read, state.unpriced_tokens, state.cost > 0) == (600, 400, 0, True)


async def test_a_local_model_does_every_tier_and_costs_nothing(repo):
    repo.commit(BUGGY)
    with MockOpenAI([[call("submit", files=1)], [think("Hm."), READ], [FIX, DONE]], OLLAMA) as api:
        use(api, "lab/qwen3")
        state = await ForgeWithProviders(repo).run(route=None, checks=[CHECK], ship="merge")

    assert (state.status, state.cost, state.unpriced_tokens, api.keys) == ("completed", 0, 0, {None})
    assert api.requests[2]["messages"][2]["reasoning_content"] == "Hm."
    assert "second vendor" not in notes(state)


async def test_another_vendor_gets_text_and_calls_only_in_both_directions(repo, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", OPENAI_KEY)
    refusal = (404, {"message": f"The model does not exist for {OPENAI_KEY}", "code": "model_not_found"})
    replies = [[think("Theirs."), say("Reading."), READ], refusal, [say("It is 41.")]]
    with MockOpenAI(replies) as api, MockApi([[], [think("Ours."), say(""), READ]]) as claude:
        for name, value in claude.env.items():
            monkeypatch.setenv(name, value)
        use(api, ["gpt-6.2-sol", "claude-sonnet-5-6"])
        answer = claude.answer
        claude.answer = lambda *sent: Refuse(401, "authentication_error") if claude.requests else answer(*sent)
        state = await ask(repo)

    assert (last_answer(state), claude.violations) == ("It is 41.", [])
    assert not any(word in json.dumps(claude.requests[0]["messages"]) for word in ("Theirs", "sealed", "native"))
    assert "Ours" not in json.dumps(api.requests[2]["input"])
    assert notes(state).count("worker-engine-fallback") == 2
    assert OPENAI_KEY not in notes(state)


@pytest.mark.parametrize(
    ("pages", "replies", "said"),
    [
        ({"/v1/models": {"data": [{"id": "qwen3.5"}]}}, [], "has no model `qwen3`. Did you mean `qwen3.5`?"),
        (OLLAMA | {"/api/show": {"capabilities": ["completion"]}}, [], "cannot call tools"),
        (OLLAMA | {"/api/ps": {"models": [{"name": "qwen3:latest", "context_length": 4096}]}}, [], "4,096 tokens"),
        ({"/v1/models": {"data": [{"id": "qwen3", "max_model_len": 2048}]}}, [], "--max-model-len"),
        ({"/props": {"default_generation_settings": {"n_ctx": 512}}}, [], "--ctx-size"),
        ({}, [(400, {"message": '"auto" tool choice requires --enable-auto-tool-choice'})], "cannot call tools"),
        ({}, [(401, "Unauthorized")], "Fix FORGE_TUI_KEY_LAB"),
        ({}, [(429, {"message": "Pay up", "code": "insufficient_quota"})], "cannot spend any more"),
    ],
)
async def test_a_model_that_cannot_do_the_work_is_named_with_the_fix(repo, pages, replies, said):
    with MockOpenAI(replies, pages) as api:
        use(api, "lab/qwen3")
        state = await ask(repo)

    assert (state.status, len(api.requests)) == ("paused", len(replies))
    assert said in f"{state.message} {state.next_step}"


async def test_a_history_that_outgrows_a_small_context_is_summarised_before_the_server_can_cut_it(repo):
    repo.commit({"big.txt": "a line of some length\n" * 1500})
    pages = {"/v1/models": {"data": [{"id": "qwen3", "max_model_len": 8192}]}}
    with MockOpenAI([[call("read_file", path="big.txt")], (503, "Busy"), [say("It is long.")]], pages) as api:
        use(api, "lab/qwen3", retry={"base_backoff_ms": 0})
        state = await ask(repo)

    assert last_answer(state) == "It is long."
    assert "goes on from a summary" in api.requests[-1]["messages"][1]["content"]


async def test_the_model_writes_notes_once_its_own_count_nears_its_real_context(repo):
    pages = {"/v1/models": {"data": [{"id": "models/qwen3", "context_length": 32_768}]}}
    with MockOpenAI([[READ], [say("I read it.")], [say("It is 41.")]], pages, prompt_tokens=27_000) as api:
        use(api, "lab/qwen3")
        state = await ask(repo)

    assert last_answer(state) == "It is 41."
    assert "<your_notes>\nI read it." in api.requests[-1]["messages"][1]["content"]


@pytest.mark.parametrize(
    ("prefs", "said"),
    [
        ({"tier_models": {"standard": "gpt-6-luna"}}, "Set OPENAI_API_KEY, or name `codex/gpt-6-luna`"),
        ({"tier_models": {"standard": "lab/x"}, "endpoints": {"lab": "localhost:1"}}, "Correct `endpoints.lab`"),
    ],
)
async def test_a_missing_key_or_a_bad_address_is_refused_before_a_run_is_recorded(repo, prefs, said):
    set_prefs(**prefs)
    with pytest.raises(ForgeError, match=said):
        await ask(repo)


@pytest.mark.parametrize(("reader", "events"), [(ChatReader, chat_events), (ResponsesReader, responses_events)])
@given(text=st.text(min_size=1), size=st.integers(9, 300))
def test_a_reply_is_the_same_however_its_stream_is_cut(reader, events, text, size):
    stream = frames(events([say(text), call("write_file", text=text)], 1))
    chunks = [stream[at : at + size] for at in range(0, len(stream), size)]

    reply = asyncio.run(read(reader(HELLO, StreamingReply(), "lab/any"), *chunks))

    words, called = reply.blocks
    assert (words["text"], called["input"], reply.stop_reason) == (text, {"text": text}, "tool_use")


async def test_a_reply_that_is_cut_off_or_ends_early_is_not_taken_for_whole():
    async def stop_reason(reader, *events):
        return (await read(reader(HELLO, StreamingReply(), "lab/any"), frames(events))).stop_reason

    *begun, _, _, _ = chat_events([READ], 1)
    with pytest.raises(TransientModelError, match="ended early"):
        await stop_reason(ChatReader, *begun, "[DONE]")
    assert await stop_reason(ChatReader, *begun, {"choices": [{"finish_reason": "length"}]}) == "max_tokens"

    *begun, _ = responses_events([READ], 1)
    cut = {"type": "response.incomplete", "response": {"incomplete_details": {"reason": "max_output_tokens"}}}
    assert await stop_reason(ResponsesReader, *begun, cut) == "max_tokens"
