"""Reading a Messages API response into a reply."""

from collections.abc import AsyncIterator

import httpx2
import msgspec
from msgspec import Struct, field

from forge_tui.journal.events import Json
from forge_tui.providers.api.errors import ApiRefusal
from forge_tui.providers.api.event_stream import ReplyReader


class _ServerTools(Struct):
    web_search_requests: int | None = None


class _Counts(Struct):
    input: int | None = field(default=None, name="input_tokens")
    output: int | None = field(default=None, name="output_tokens")
    cache_read: int | None = field(default=None, name="cache_read_input_tokens")
    cache_write: int | None = field(default=None, name="cache_creation_input_tokens")
    server_tool_use: _ServerTools | None = None


class _Message(Struct):
    usage: _Counts | None = None
    content: list[Json] | None = None
    stop_reason: str | None = None


class _Delta(Struct):
    text: str | None = None
    thinking: str | None = None
    partial_json: str | None = None
    signature: str | None = None
    stop_reason: str | None = None
    stop_details: Json | None = None


class _Event(Struct):
    """Every kind of event in one shape, so that a kind which we do not know is passed over."""

    type: str = ""
    index: int = 0
    delta: _Delta | None = None
    content_block: Json | None = None
    message: _Message | str | None = None
    usage: _Counts | None = None
    error: Json | str | None = None


_decode = msgspec.json.Decoder(_Event).decode


async def event_data(response: httpx2.Response) -> AsyncIterator[bytes]:
    """Yields the data of each server-sent event. The SDK's parser would double the time to show a long reply."""
    pending = bytearray()
    data: list[bytes] = []
    async for piece in response.aiter_bytes():
        whole, line_end, rest = piece.rpartition(b"\n")
        if not line_end:
            pending += rest
            continue
        for line in b"".join((pending, whole, line_end)).splitlines():
            if line.startswith(b"data:"):
                data.append(line[5:])
            elif data and not line:
                yield b"\n".join(data).strip()
                data = []
        pending[:] = rest


class MessagesReader(ReplyReader[bytes]):
    """Reads the Messages protocol. A reply is whole only at `message_stop`, since a stream may end cleanly before."""

    _stop_reason = ""

    def take(self, event: bytes) -> None:
        if event in (b"", b"[DONE]"):  # Gateways add these.
            return
        found = _decode(event)
        delta = found.delta
        if found.type == "content_block_delta" and delta:
            if delta.signature:
                self.reply.sign(found.index, delta.signature)
            else:
                self.reply.extend(found.index, delta.text or delta.thinking or delta.partial_json or "")
        elif found.type == "content_block_start" and found.content_block:
            self.reply.begin(found.index, found.content_block)
        elif found.type == "message_start" and isinstance(found.message, _Message):
            self._count(found.message.usage)
        elif found.type == "message_delta" and delta:
            self._count(found.usage)
            self._stop_reason = delta.stop_reason or self._stop_reason
            self.reply.stop_detail = str((delta.stop_details or {}).get("category") or "")
        elif found.type == "message_stop" and self._stop_reason:
            self.reply.finish(self._stop_reason)
        elif found.type == "error" or found.error:
            raise ApiRefusal.in_stream(event.decode())

    def take_whole(self, body: Json) -> None:
        message = msgspec.convert(body, _Message)
        self._count(message.usage)
        for index, block in enumerate(message.content or []):
            self.reply.begin(index, block)
        if message.stop_reason:
            self.reply.finish(message.stop_reason)

    def _count(self, counts: _Counts | None) -> None:
        """Updates the usage. Counts are running totals, and one that is absent or zero has not changed."""
        for name, tokens in msgspec.structs.asdict(counts or _Counts()).items():
            if isinstance(tokens, _ServerTools):
                self.reply.usage.web_searches = tokens.web_search_requests or 0
            elif tokens:
                setattr(self.reply.usage, name, tokens)
