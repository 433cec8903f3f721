"""OpenAI's Responses protocol. Nothing is stored there, so each request replays the model's encrypted reasoning."""

import re
from collections.abc import Iterator
from hashlib import sha256

import msgspec
from msgspec import Struct, field

from forge_tui.journal.events import Json
from forge_tui.providers import ContentBlock, ModelRequest
from forge_tui.providers.openai.exchange import OpenAIExchange, function_schema, has_text, image_url, result_text
from forge_tui.providers.reply import StreamingReply
from forge_tui.providers.sse import StreamError

_REASONS = re.compile(r"(gpt-([5-9]|\d\d)|o\d)(?!.*-chat)")
_INCOMPLETE = {"max_output_tokens": "max_tokens", "content_filter": "refusal"}
_DELTAS = ("output_text", "refusal", "reasoning_summary_text", "function_call_arguments")


class _Usage(Struct):
    input_tokens: int = 0
    output_tokens: int = 0
    input_tokens_details: dict[str, int | None] | None = None


class _Response(Struct):
    usage: _Usage | None = None
    error: Json | None = None
    incomplete_details: Json | None = None


class _Event(Struct):
    type: str = ""
    output_index: int = 0
    delta: str = ""
    item: Json = {}
    response: _Response = field(default_factory=_Response)
    error: Json | None = None
    code: str | None = None
    message: str = ""


_decode = msgspec.json.Decoder(_Event).decode


class ResponsesExchange(OpenAIExchange):
    path = "/responses"

    def __init__(self, request: ModelRequest, reply: StreamingReply, origin: str) -> None:
        super().__init__(request, reply, origin)
        self._begun: set[int] = set()
        self._streamed: set[int] = set()
        self._stop_reason = "end_turn"

    def body(self) -> Json:
        request = self.request
        body = {
            "model": request.model,
            "stream": True,
            "store": False,
            "instructions": request.system,
            "prompt_cache_key": sha256(request.system.encode(errors="replace")).hexdigest()[:32],
            "tools": [{"type": "function", **function_schema(tool), "strict": False} for tool in request.tools],
            "input": [
                item
                for message in request.messages
                for block in message["content"]
                for item in self._items(message["role"], block)
            ],
        }
        if not _REASONS.match(request.model):
            return body
        effort = {"effort": request.effort} if request.effort else {}
        return body | {"reasoning": {"summary": "auto", **effort}, "include": ["reasoning.encrypted_content"]}

    def _items(self, role: str, block: ContentBlock) -> Iterator[Json]:
        native = self.native(block)
        if has_text(block):
            phase = {"phase": native["phase"]} if native else {}
            part = {"type": "input_text" if role == "user" else "output_text", "text": block["text"]}
            yield {"type": "message", "role": role, "content": [part], **phase}
        elif block["type"] == "image":
            yield {"type": "message", "role": role, "content": [{"type": "input_image", "image_url": image_url(block)}]}
        elif block["type"] == "tool_use":
            arguments = msgspec.json.encode(block["input"]).decode()
            yield {"type": "function_call", "call_id": block["id"], "name": block["name"], "arguments": arguments}
        elif block["type"] == "tool_result":
            yield {"type": "function_call_output", "call_id": block["tool_use_id"], "output": result_text(block)}
        elif block["type"] == "thinking" and native:
            yield native["item"]

    def take(self, data: bytes) -> None:
        event = _decode(data)
        subject, _, change = event.type.removeprefix("response.").partition(".")
        index = event.output_index
        if change == "delta" and subject in _DELTAS and index in self._begun:
            self._streamed.add(index)
            self.reply.extend(index, event.delta)
            self._stop_reason = "refusal" if subject == "refusal" else self._stop_reason
        elif (subject, change) == ("reasoning_summary_part", "added") and index in self._streamed:
            self.reply.extend(index, "\n\n")
        elif subject == "output_item":
            self._begin(index, event.item)
            if change == "done" and index in self._begun:
                self._complete(index, event.item)
        elif subject in ("completed", "incomplete"):
            self._finish(event.response)
        elif subject in ("failed", "error"):
            raise StreamError(event.response.error or event.error or {"code": event.code, "message": event.message})

    def _begin(self, index: int, item: Json) -> None:
        if index in self._begun or item["type"] not in ("function_call", "message", "reasoning"):
            return
        self._begun.add(index)
        if item["type"] == "function_call":
            self.begin_call(index, item.get("call_id"), item["name"])
            self._stop_reason = "tool_use"
        else:
            self.reply.begin(index, {"type": "text" if item["type"] == "message" else "thinking"})

    def _complete(self, index: int, item: Json) -> None:
        """A server may send an item whole, without any delta."""
        if index not in self._streamed:
            parts = item.get("summary") or item.get("content") or []
            self.reply.extend(index, item.get("arguments") or "".join(part.get("text", "") for part in parts))
        if item.get("encrypted_content"):
            # With its id, the API would look for it in a store that we do not use.
            reasoning = {"summary": item.get("summary") or [], "encrypted_content": item["encrypted_content"]}
            self.keep_native(index, item={"type": "reasoning", **reasoning})
        elif item.get("phase"):
            self.keep_native(index, phase=item["phase"])

    def _finish(self, response: _Response) -> None:
        usage, cut = response.usage or _Usage(), response.incomplete_details
        self.count(
            usage.input_tokens, (usage.input_tokens_details or {}).get("cached_tokens") or 0, usage.output_tokens
        )
        self.reply.finish(_INCOMPLETE.get(cut.get("reason", ""), "max_tokens") if cut else self._stop_reason)
