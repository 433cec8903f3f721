"""What OpenAI's two protocols share in going to and from the stored history."""

import os
import re

from forge_tui.journal.events import Json, Usage
from forge_tui.providers import ContentBlock, ModelRequest
from forge_tui.providers.reply import NATIVE, StreamingReply
from forge_tui.providers.sse import SseReader

_PORTABLE_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")


class OpenAIExchange(SseReader):
    """One request in one protocol: its body, and the reading of its reply."""

    path: str

    def __init__(self, request: ModelRequest, reply: StreamingReply, origin: str) -> None:
        super().__init__(reply)
        self.request, self._origin = request, origin
        self._ids = {block.get("id") for message in request.messages for block in message["content"]}

    def body(self) -> Json:
        raise NotImplementedError

    def keep_native(self, index: int, **fields: object) -> None:
        self.reply.annotate(index, {"origin": self._origin, **fields})

    def native(self, block: ContentBlock) -> Json:
        """What only the model that wrote the block may be given back."""
        kept: Json = block.get(NATIVE, {})
        return kept if kept.get("origin") == self._origin else {}

    def begin_call(self, index: int, call_id: str | None, name: str) -> None:
        """Some servers give no id, or the same one in every turn. Any provider has to take it later."""
        if not call_id or call_id in self._ids or not _PORTABLE_ID.fullmatch(call_id):
            call_id = f"call_{os.urandom(8).hex()}"
        self._ids.add(call_id)
        self.reply.begin(index, {"type": "tool_use", "id": call_id, "name": name})

    def count(self, prompt: int, cached: int, output: int) -> None:
        """OpenAI's input includes what was cached, and ours does not."""
        self.reply.usage = Usage(input=max(0, prompt - cached), output=output, cache_read=cached)


def has_text(block: ContentBlock) -> bool:
    return bool(block["type"] == "text" and block["text"].strip())


def image_url(block: ContentBlock) -> str:
    return f"data:{block['source']['media_type']};base64,{block['source']['data']}"


def result_text(block: ContentBlock) -> str:
    """Neither protocol has a flag for a call that failed."""
    return f"Error: {block['content']}" if block.get("is_error") else block["content"] or "(no output)"


def function_schema(tool: Json) -> Json:
    return {"name": tool["name"], "description": tool["description"], "parameters": tool["input_schema"]}
