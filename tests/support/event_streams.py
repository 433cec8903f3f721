"""Responses that never touch a socket."""

import asyncio
import json

import httpx2
import openai

from forge_tui.providers.anthropic.stream import MessagesReader, event_data

_OPENAI = openai.AsyncOpenAI(api_key="dummy", base_url="http://127.0.0.1:1")


def frames(events):
    return "".join(f"data: {e if isinstance(e, str) else json.dumps(e)}\r\n\r\n" for e in events).encode()


async def read(reader, *chunks, then=None, content_type="text/event-stream"):
    """Gives the reader a response that arrives in these chunks, after which `then` is awaited."""

    async def body():
        for chunk in chunks:
            yield chunk
            await asyncio.sleep(0)
        if then:
            await then()

    request = httpx2.Request("POST", "http://127.0.0.1:1")
    response = httpx2.Response(200, headers={"content-type": content_type}, content=body(), request=request)
    if isinstance(reader, MessagesReader):
        events = event_data(response)
    else:
        events = openai.AsyncStream(cast_to=object, response=response, client=_OPENAI)
    await reader.read(response, events)
    return reader.reply
