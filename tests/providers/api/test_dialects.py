"""What gateways and other vendors' servers send, and what they refuse."""

import json

import httpx2
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forge_tui.agent.results import RESULT_TYPES
from forge_tui.agent.tools.arguments import read_arguments
from forge_tui.base.errors import ForgeError, Pause
from forge_tui.journal.events import Usage
from forge_tui.providers import HistoryRefused, ModelRequest, ModelUnavailable, TransientModelError
from forge_tui.providers.anthropic.provider import connect
from forge_tui.providers.api.errors import ApiEndpoint, ApiRefusal
from forge_tui.providers.api.text_calls import adopt_text_calls, split_text_calls
from forge_tui.providers.model_ref import ModelRef
from forge_tui.providers.openai.chat_request import chat_body
from forge_tui.providers.openai.chat_stream import ChatReader
from forge_tui.providers.openai.provider import OpenAIProvider
from forge_tui.providers.openai.responses_stream import ResponsesReader
from forge_tui.providers.reply import StreamingReply
from tests.support.event_streams import frames, read
from tests.support.mock_anthropic import MockApi, Play, Refuse, call, say
from tests.support.mock_openai import MockOpenAI, responses_events

TOOL = {"name": "read_file", "description": "Reads.", "input_schema": {"type": "object"}}
HELLO = ModelRequest("any", "Help.", [TOOL], [{"role": "user", "content": [say("Hello")]}], "high", 64_000, 5)
CLAUDE = HELLO._replace(model="claude-sonnet-5-6")
READ = {"name": "read_file", "arguments": '{"path": "a"}'}


async def chat(*deltas, **last):
    events = [{"choices": [{"delta": delta}]} for delta in deltas]
    events.append({"choices": [{"finish_reason": "stop"}], **last})
    return await read(ChatReader(HELLO, StreamingReply(), "lab/any"), frames(events))


def sent_back(reply, origin="lab/any"):
    results = [{"type": "tool_result", "tool_use_id": b["id"], "content": "x"} for b in reply.blocks if "id" in b]
    turns = [{"role": "assistant", "content": reply.blocks}, {"role": "user", "content": results}]
    return chat_body(HELLO._replace(messages=HELLO.messages + turns), origin)["messages"][2:]


async def ask(provider, *requests):
    replies = [StreamingReply() for _ in requests]
    try:
        for request, reply in zip(requests, replies, strict=True):
            await provider.stream(request, reply)
    finally:
        await provider.close()
    return replies


@pytest.fixture
def claude(monkeypatch):
    with MockApi([[say("Hi.")]]) as api:
        for name, value in api.env.items():
            monkeypatch.setenv(name, value)
        yield api


@pytest.mark.parametrize(
    ("given", "arguments", "read_as"),
    [
        ("end_turn", {}, "tool_use"),
        ("stop", {}, "tool_use"),
        ("max_tokens", {}, "max_tokens"),
        ("end_turn", '{"path": ', "invalid_arguments"),
        ("tool_use", json.dumps('{"path": "a"}'), "tool_use"),
    ],
)
async def test_a_whole_call_is_run_however_the_turn_is_said_to_end(claude, given, arguments, read_as):
    claude.inject(Play([call("read_file") | {"input": arguments}], given))
    assert (await ask(connect(), CLAUDE))[0].stop_reason == read_as


@pytest.mark.parametrize("name", ["eager_input_streaming", "cache_control", "output_config", "display", "thinking"])
async def test_an_optional_field_that_is_refused_is_left_out_from_then_on(claude, name):
    answer, refusal = claude.answer, Refuse(400, "invalid_request_error", f"Extra inputs are not permitted: {name}")
    claude.answer = lambda request, key: refusal if f'"{name}"' in json.dumps(request) else answer(request, key)

    first, second = await ask(connect(), CLAUDE, CLAUDE)

    assert (first.blocks, second.blocks, second.notices) == ([say("Hi.")], [say("Hi.")], [])
    assert f"does not take `{name}`" in first.notices[-1]
    assert ("eager_input_streaming" in claude.requests[-1]["tools"][0]) == (name != "eager_input_streaming")


async def test_a_refusal_that_leaving_out_cannot_cure_is_shown(claude):
    claude.inject(*[Refuse(400, "invalid_request_error", "Unknown field in the request")] * 9)
    with pytest.raises(Pause, match="Unknown field"):
        await ask(connect(), CLAUDE)


async def test_the_output_limit_that_a_server_names_is_kept_to(claude):
    claude.inject(Refuse(400, "invalid_request_error", "max_tokens: 64000 > 32000, which is the maximum"))
    await ask(connect(), CLAUDE)
    assert [request["max_tokens"] for request in claude.requests] == [64_000, 32_000]


async def test_a_refused_image_is_named_and_the_conversation_goes_on_without_it(claude):
    image = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}
    claude.inject(Refuse(400, "invalid_request_error", "messages.0.content.1.image: a side exceeds 8000 pixels"))
    request = CLAUDE._replace(messages=[{"role": "user", "content": [say("The image tall.png:"), image]}])

    (reply,) = await ask(connect(), request)

    assert reply.notices[0].startswith("The image tall.png is left out") and "8000 pixels" in reply.notices[0]
    assert "refused it" in claude.requests[1]["messages"][0]["content"][1]["text"]


async def test_another_server_gets_nothing_from_openais_variables_and_no_field_that_it_refuses(monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Token: private\nauthorization: private")
    with MockOpenAI([(422, {"message": "stream_options is not allowed"}), [say("Hi.")]]) as api:
        await ask(OpenAIProvider(ModelRef("lab", "any", api.url)), HELLO)
    assert "private" not in str(api.headers)
    assert ["stream_options" in request for request in api.requests] == [True, False]


async def test_the_context_that_a_refusal_names_is_remembered():
    refusal = (400, {"message": "This model's maximum context length is 32768 tokens."})
    with MockOpenAI([refusal, [say("Hi.")]]) as api:
        provider = OpenAIProvider(ModelRef("lab", "any", api.url))
        with pytest.raises(HistoryRefused):
            await provider.stream(HELLO, StreamingReply())
        assert (await ask(provider, HELLO))[0].context_window == 32_768


async def test_signatures_and_joined_reasoning_go_back_to_the_model_that_wrote_them_only():
    kind, signed = {"type": "reasoning.text", "index": 0}, {"google": {"thought_signature": "c2ln"}}
    sealed = {"type": "reasoning.encrypted", "index": 0, "data": "AA"}
    fragments = [kind | {"text": "Let me "}, kind | {"text": "look."}, kind | {"signature": "s"}, sealed, sealed]
    calls = [{"id": "functions.read_file:0", "function": READ}, {"extra_content": signed}]
    reply = await chat(*({"reasoning_details": [part]} for part in fragments), *({"tool_calls": [c]} for c in calls))

    turn, result = sent_back(reply)
    assert turn["reasoning_details"] == [kind | {"text": "Let me look.", "signature": "s"}, sealed, sealed]
    assert turn["tool_calls"][0]["extra_content"] == signed
    assert turn["tool_calls"][0]["id"] == result["tool_call_id"] == "functions.read_file:0"
    assert not any(word in str(sent_back(reply, "other/any")) for word in ("c2ln", "look", "functions."))
    assert "skip_thought_signature" in str(sent_back(reply, "google/gemini"))


def test_claude_is_cached_over_chat_completions_and_other_models_get_plain_text():
    assert json.dumps(chat_body(HELLO._replace(model="anthropic/claude-sonnet-5.6"), "x")).count("cache_control") == 2
    assert chat_body(HELLO, "x")["messages"][1]["content"] == "Hello"


async def test_content_may_be_a_list_of_parts():
    reply = await chat({"content": [{"type": "thinking", "thinking": [say("Hm.")]}, say("Hi")]}, {"content": "."})
    assert reply.blocks == [{"type": "thinking", "thinking": "Hm."}, say("Hi.")]
    assert sent_back(reply) == [{"role": "assistant", "content": "Hi."}]


@pytest.mark.parametrize(
    "fragments",
    [
        [{"index": None, "id": "", "function": READ}] * 2,
        [{"index": 0, "id": name, "function": READ | {"arguments": {"path": "a"}}} for name in "ab"],
        [{"index": n, "function": part} for part in ({}, {"name": "read_file"}, READ) for n in (0, 1)],
    ],
)
async def test_calls_are_told_apart_however_they_are_numbered(fragments):
    reply = await chat(*({"tool_calls": [fragment]} for fragment in fragments))
    assert [(block["name"], block["input"]) for block in reply.blocks] == [("read_file", {"path": "a"})] * 2


async def test_usage_is_read_whatever_else_it_holds():
    *events, last = responses_events([say("Hi.")], 1)
    last["response"]["usage"]["input_tokens_details"] |= {"cache_write_tokens": 100, "more": {"ttl_30m_tokens": 100}}
    reply = await read(ResponsesReader(HELLO, StreamingReply(), "openai/any"), frames([*events, last]))
    assert reply.usage == Usage(input=500, output=50, cache_read=400, cache_write=100)

    usage = {"prompt_tokens": 10, "completion_tokens": None, "total_tokens": 70, "prompt_tokens_details": []}
    assert (await chat(usage=usage)).usage == Usage(input=10, output=60)


def adopted(text):
    reply = StreamingReply()
    reply.begin(0, say(text))
    reply.finish("end_turn")
    adopt_text_calls(reply, HELLO)
    return [block.get("text") or block["input"] for block in reply.blocks], reply.stop_reason


JSON_CALL = '{"name": "read_file", "arguments": {"path": "a"}}'


@pytest.mark.parametrize(
    "text",
    [
        "<tool_call>\n<function=read_file>\n<parameter=path>\na\n</parameter>\n</function>\n</tool_call>",
        '<function=read_file>{"path": "a"}</function>',
        f"<tool_call>\n{JSON_CALL}\n</tool_call>",
        "<tool_call>read_file\n<arg_key>path</arg_key>\n<arg_value>a</arg_value>\n</tool_call>",
        f"[TOOL_CALLS][{JSON_CALL}]",
        '[TOOL_CALLS]read_file[ARGS]{"path": "a"}',
    ],
)
def test_calls_that_end_the_text_are_run_and_quoted_ones_are_not(text):
    assert adopted(f"Looking.\n{text}\n{text}") == (["Looking.", {"path": "a"}, {"path": "a"}], "tool_use")
    for quoted in (f"Like so:\n```\n{text}\n```", f"{text} is how it is done.", text.replace("read_file", "other")):
        assert adopted(quoted) == ([quoted], "end_turn")


def test_bare_json_is_a_call_only_when_it_is_the_whole_reply():
    assert adopted(f"```json\n{JSON_CALL}\n```") == ([{"path": "a"}], "tool_use")
    assert adopted(f"For example:\n{JSON_CALL}")[1] == "end_turn"


@given(st.lists(st.sampled_from(["<tool_call>", "<function=a>", "</function>", JSON_CALL, "[", "]", "{", "a", "\n"])))
def test_any_text_is_either_split_into_calls_or_left_whole(pieces):
    prose, calls = split_text_calls(text := "".join(pieces))
    assert all(isinstance(call.arguments, dict) for call in calls)
    assert prose in text


def test_a_list_may_come_as_json_text_and_text_that_looks_like_one_stays_text():
    task = {"title": "[1]", "goal": "{}", "verify": '["true"]', "writes": ["a"]}
    plan = read_arguments({"tasks": json.dumps([task])}, RESULT_TYPES["plan"])
    assert (plan.tasks[0].title, plan.tasks[0].goal, plan.tasks[0].verify) == ("[1]", "{}", ["true"])


RAW = json.dumps({"error": {"message": "Pelicans"}})


@pytest.mark.parametrize(
    ("status", "body", "kind", "step"),
    [
        (400, [{"error": {"code": 400, "message": "Pelicans"}}], Pause, "tier_models"),
        (400, {"error": {"message": "Provider returned error", "metadata": {"raw": RAW}}}, Pause, "tier_models"),
        (400, {"error": {"message": "Pelicans. API key not valid."}}, Pause, "Fix KEY"),
        (422, {"detail": [{"msg": "Pelicans"}]}, Pause, "tier_models"),
        (403, {"error": {"type": "permission_error", "message": "Pelicans"}}, ModelUnavailable, "KEY"),
        (404, "Pelicans", Pause, "Check ADDRESS"),
        (429, {"error": "Pelicans"}, TransientModelError, "Wait"),
        (502, "Pelicans", TransientModelError, "Wait"),
        (0, {"code": "invalid_prompt", "message": "Pelicans"}, Pause, "tier_models"),
        (0, {"code": "server_error", "message": "Pelicans"}, TransientModelError, "Wait"),
    ],
)
def test_an_error_gives_the_providers_words_and_a_step_that_is_not_about_the_network(status, body, kind, step):
    endpoint = ApiEndpoint(httpx2.URL("http://127.0.0.1:1"), "", "KEY", "ADDRESS")
    error: ForgeError = endpoint.explain(ApiRefusal(status, body if isinstance(body, str) else json.dumps(body)), "m")
    assert (type(error), "Pelicans" in error.message, step in error.next_step) == (kind, True, True)
    assert "network" not in error.next_step
