import asyncio
import json
from contextlib import suppress
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from forge_tui.base.errors import ForgeError, Pause
from forge_tui.journal.events import Usage
from forge_tui.prefs.schema import TierModels
from forge_tui.providers import ModelRequest, TransientModelError
from forge_tui.providers.anthropic.provider import connect
from forge_tui.providers.anthropic.request import request_body
from forge_tui.providers.anthropic.stream import MessagesReader
from forge_tui.providers.api.errors import ApiRefusal
from forge_tui.providers.prices import request_cost
from forge_tui.providers.reply import StreamingReply
from tests.support import anthropic_api_rules
from tests.support.event_streams import read
from tests.support.loopback import Handler, Loopback
from tests.support.mock_anthropic import KEY, MockApi, Play, call, closing_events, event, opening_events, say, think

HELLO = ModelRequest(
    "claude-sonnet-5-6", "Be brief.", [], [{"role": "user", "content": [say("Hi")]}], "xhigh", 64_000, 30
)
ADAPTIVE = {"type": "adaptive", "display": "summarized"}


def wire(*blocks):
    usage = {"input_tokens": 7, "output_tokens": 9, "cache_read_input_tokens": 3, "cache_creation_input_tokens": None}
    play = Play(list(blocks), "tool_use", usage)
    noise = b": a comment\n\n" + event("ping") + event("something_new", extra=[1])
    return b"".join([noise, *opening_events(play, {"messages": []}, 1), *closing_events(play)])


@given(st.text(min_size=1), st.lists(st.floats(0, 1)), st.sampled_from([b"\n", b"\r\n"]))
def test_a_stream_reads_the_same_wherever_it_is_cut(text, cuts, line_end):
    text += "é🌱\u2028\n\ndata: x"
    stream = wire(think(text), say(text), call("write_file", content=text)).replace(b"\n", line_end)
    reply, shown = StreamingReply(), {0: "", 1: "", 2: ""}
    places = pairwise([0, *sorted(int(cut * len(stream)) for cut in cuts), len(stream)])
    asyncio.run(read(MessagesReader(reply), *(stream[start:end] for start, end in places)))
    for delta in reply.take_deltas():
        shown[delta.block] += delta.text

    thinking, said, called = reply.blocks
    assert thinking["thinking"] == said["text"] == called["input"]["content"] == text
    assert thinking["signature"]
    assert [shown[0], shown[1], json.loads(shown[2])] == [text, text, called["input"]]
    assert (reply.stop_reason, reply.usage) == ("tool_use", Usage(input=7, output=9, cache_read=3))


async def test_a_stream_that_ends_anywhere_before_its_last_event_is_not_a_reply():
    stream = wire(say("Hi"), call("git_diff"))
    for at in range(0, len(stream) - 2, 7):
        with pytest.raises(TransientModelError):
            await read(MessagesReader(StreamingReply()), stream[:at])


@given(st.floats(0, 1), st.integers(1, 80), st.binary(max_size=4))
def test_a_damaged_stream_is_only_ever_a_reason_to_retry(place, length, junk):
    stream, reply = wire(think("Hm"), say("Hi"), call("git_diff", path="a")), StreamingReply()
    at = int(place * len(stream))
    with suppress(TransientModelError, ApiRefusal):
        asyncio.run(read(MessagesReader(reply), stream[:at] + junk + stream[at + length :]))
    reply.cut_short(most_tokens=1000)
    assert all("type" in block for block in reply.blocks)


@pytest.mark.parametrize(
    ("model", "thinking", "effort"),
    [
        ("claude-fable-5-2", ADAPTIVE, "xhigh"),
        ("claude-opus-5", ADAPTIVE, "xhigh"),
        ("anthropic.claude-haiku-5-5", ADAPTIVE, "xhigh"),
        ("claude-sonnet-4-6", ADAPTIVE, "high"),
        ("claude-haiku-4-5-20251001", {"type": "enabled", "budget_tokens": 16_000}, None),
        ("qwen3:8b", None, None),
    ],
)
def test_each_family_gets_the_thinking_settings_that_it_takes(model, thinking, effort):
    body = request_body(HELLO._replace(model=model))

    assert (body.get("thinking"), body.get("output_config", {}).get("effort")) == (thinking, effort)
    assert list(anthropic_api_rules.complaints(body, paused=False)) == []


def test_cached_tokens_are_priced_at_their_own_rates():
    usage = Usage(input=1000, output=100, cache_read=50_000, cache_write=2000)
    assert request_cost("anthropic", "claude-sonnet-5-6", usage) == pytest.approx(0.002 + 0.001 + 0.005 + 0.005)


def test_every_default_model_has_a_price():
    tiers = TierModels()
    assert all(request_cost("anthropic", model, Usage(input=1)) for model in [tiers.light, *tiers.heavy, tiers.max])


@pytest.mark.parametrize(
    ("env", "advice"),
    [
        ({}, "Set ANTHROPIC_API_KEY"),
        ({"ANTHROPIC_API_KEY": " "}, "Set ANTHROPIC_API_KEY"),
        ({"ANTHROPIC_PROFILE": "missing"}, "Set ANTHROPIC_API_KEY"),
        ({"ANTHROPIC_API_KEY": "sk-12345\nmore"}, "Copy it"),
        ({"ANTHROPIC_API_KEY": "“sk-12345”"}, "Copy it"),
        ({"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": "localhost:8080"}, "ANTHROPIC_BASE_URL"),
        ({"ANTHROPIC_API_KEY": KEY, "ANTHROPIC_BASE_URL": "http://localhost:port"}, "ANTHROPIC_BASE_URL"),
    ],
)
def test_a_bad_set_up_is_named_before_anything_is_sent(monkeypatch, env, advice):
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(ForgeError) as raised:
        connect()
    assert advice in raised.value.next_step
    assert "12345" not in str(raised.value)


@pytest.mark.parametrize("variable", ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"])
async def test_a_key_that_was_pasted_with_a_line_end_works(monkeypatch, variable):
    with MockApi([[say("Hello.")]]) as api:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", api.url + "/")
        monkeypatch.setenv(variable, f"{KEY}\r\n")
        model, reply = connect(), StreamingReply()
        await model.stream(HELLO, reply)
        await model.close()
    assert reply.blocks == [say("Hello.")]


async def answer_of(url, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", url)
    monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)
    model, reply = connect(), StreamingReply()
    try:
        await model.stream(HELLO, reply)
    finally:
        await model.close()
    return reply


async def test_a_redirect_takes_neither_the_key_nor_the_conversation_to_another_server(monkeypatch):
    class Redirect(Handler):
        def do_POST(self):
            self.read_body()
            self.reply(307, {"location": f"{other.url}/v1/messages"}, b"")

    with MockApi([[say("Hello.")]]) as other, Loopback(Redirect) as gateway, pytest.raises(Pause, match="307"):
        await answer_of(gateway.origin, monkeypatch)
    assert other.requests == []


async def test_input_that_a_gateway_did_not_count_is_estimated(monkeypatch):
    with MockApi([[say("Hello.")]], usage={"input_tokens": 0}) as api:
        reply = await answer_of(api.url, monkeypatch)
    assert reply.usage.input > 0
    assert reply.usage.output == 50
