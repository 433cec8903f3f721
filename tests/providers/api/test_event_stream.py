import asyncio
import json

import pytest

from forge_tui.providers import TransientModelError
from forge_tui.providers.anthropic.stream import MessagesReader
from forge_tui.providers.api.errors import ApiRefusal
from forge_tui.providers.reply import StreamingReply
from tests.support.event_streams import read
from tests.support.mock_anthropic import Play, closing_events, opening_events, say

PLAY = Play([say("Hi.")], "end_turn")
BEGINNING = b"".join(opening_events(PLAY, {"messages": []}, 1))
WHOLE = BEGINNING + b"".join(closing_events(PLAY))


async def silence():
    await asyncio.Event().wait()


async def lost():
    raise ConnectionError


@pytest.mark.parametrize("then", [silence, lost])
async def test_a_whole_reply_stands_whatever_the_connection_does_next(then):
    assert (await read(MessagesReader(StreamingReply()), WHOLE, then=then)).blocks == [say("Hi.")]


async def test_a_fault_in_the_reply_is_raised_though_the_server_falls_silent():
    with pytest.raises(TransientModelError, match="garbled"):
        await read(MessagesReader(StreamingReply()), b"data: junk\n\n", then=silence)


async def test_what_came_before_a_lost_connection_is_kept():
    reply = StreamingReply()
    with pytest.raises(ConnectionError):
        await read(MessagesReader(reply), BEGINNING, then=lost)
    assert [delta.text for delta in reply.take_deltas()] == ["Hi."]


@pytest.mark.parametrize("body", [WHOLE, json.dumps({"content": [say("Hi.")], "stop_reason": "end_turn"}).encode()])
async def test_a_response_that_is_called_json_is_read_whether_it_is_a_message_or_events(body):
    assert (await read(MessagesReader(StreamingReply()), body, content_type="application/json")).blocks == [say("Hi.")]


async def test_an_error_with_the_status_200_keeps_its_words():
    with pytest.raises(ApiRefusal) as raised:
        await read(MessagesReader(StreamingReply()), b'{"error": "No such route"}', content_type="application/json")
    assert raised.value.said == "No such route"
