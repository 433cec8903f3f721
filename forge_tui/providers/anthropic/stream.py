"""Reading a Messages API event stream. The SDK's own reader builds a pydantic model for every few characters."""

import msgspec
from msgspec import Struct, field

from forge_tui.journal.events import Json
from forge_tui.providers.sse import SseReader, StreamError


class _Counts(Struct):
    input: int | None = field(default=None, name="input_tokens")
    output: int | None = field(default=None, name="output_tokens")
    cache_read: int | None = field(default=None, name="cache_read_input_tokens")
    cache_write: int | None = field(default=None, name="cache_creation_input_tokens")


class _Message(Struct):
    usage: _Counts | None = None


class _Delta(Struct):
    text: str = ""
    thinking: str = ""
    partial_json: str = ""
    signature: str = ""
    stop_reason: str | None = None
    stop_details: Json | None = None


class _Event(Struct):
    """Every kind in one shape, so that a kind which we do not know is passed over."""

    type: str = ""
    index: int = 0
    delta: _Delta | None = None
    content_block: Json | None = None
    message: _Message | None = None
    usage: _Counts | None = None
    error: Json | None = None


_decode = msgspec.json.Decoder(_Event).decode


class MessagesStreamReader(SseReader):
    _stop_reason = ""

    def take(self, data: bytes) -> None:
        event = _decode(data)
        if event.type == "content_block_delta" and (delta := event.delta):
            if delta.signature:
                self.reply.sign(event.index, delta.signature)
            else:
                self.reply.extend(event.index, delta.text or delta.thinking or delta.partial_json)
        elif event.type == "content_block_start" and event.content_block:
            self.reply.begin(event.index, event.content_block)
        elif event.type == "message_start" and event.message:
            self._count(event.message.usage)
        elif event.type == "message_delta" and (delta := event.delta):
            self._count(event.usage)
            self._stop_reason = delta.stop_reason or self._stop_reason
            self.reply.stop_detail = str((delta.stop_details or {}).get("category") or "")
        elif event.type == "message_stop" and self._stop_reason:
            self.reply.finish(self._stop_reason)
        elif event.type == "error":
            raise StreamError(event.error or {})

    def _count(self, counts: _Counts | None) -> None:
        """Counts are running totals, and one that is absent has not changed."""
        for name, tokens in msgspec.structs.asdict(counts or _Counts()).items():
            if tokens is not None:
                setattr(self.reply.usage, name, tokens)
