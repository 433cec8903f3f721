"""The Chat Completions protocol, as Ollama, vLLM, llama.cpp and OpenRouter speak it."""

from collections.abc import Iterator

import msgspec
from msgspec import Struct, field

from forge_tui.journal.events import Json
from forge_tui.providers import ContentBlock, ModelRequest
from forge_tui.providers.openai.exchange import OpenAIExchange, function_schema, has_text, image_url, result_text
from forge_tui.providers.reply import StreamingReply
from forge_tui.providers.sse import StreamError

_UNFINISHED = {"length": "max_tokens", "content_filter": "refusal"}


class _Function(Struct):
    name: str | None = None
    arguments: str | Json | None = None


class _Call(Struct):
    index: int = 0
    id: str | None = None
    function: _Function = field(default_factory=_Function)


class _Delta(Struct):
    content: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None
    reasoning_details: list[Json] | None = None
    tool_calls: list[_Call] | None = None


class _Choice(Struct):
    delta: _Delta | None = None
    finish_reason: str | None = None


class _Usage(Struct):
    prompt_tokens: int = 0
    completion_tokens: int = 0
    prompt_tokens_details: Json | None = None


class _Chunk(Struct):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: Json | str | None = None


_decode = msgspec.json.Decoder(_Chunk).decode


class ChatCompletionsExchange(OpenAIExchange):
    path = "/chat/completions"

    def __init__(self, request: ModelRequest, reply: StreamingReply, origin: str) -> None:
        super().__init__(request, reply, origin)
        self._blocks: dict[object, int] = {}
        self._call_ids: dict[int, str | None] = {}
        self._reasoning_field = ""
        self._details: list[Json] = []
        self._finish_reason = ""

    def body(self) -> Json:
        """Without an output limit: each server has its own, and refuses one that is larger."""
        request = self.request
        tools = [{"type": "function", "function": function_schema(tool)} for tool in request.tools]
        messages: list[Json] = [{"role": "system", "content": request.system}]
        for message in request.messages:
            messages += (self._from_model if message["role"] == "assistant" else _to_model)(message["content"])
        body = {"model": request.model, "stream": True, "stream_options": {"include_usage": True}, "messages": messages}
        return body | {"tools": tools} if tools else body

    def _from_model(self, blocks: list[ContentBlock]) -> Iterator[Json]:
        turn: Json = {"role": "assistant", "content": "\n\n".join(block["text"] for block in filter(has_text, blocks))}
        for block in blocks:
            if block["type"] == "tool_use":
                function = {"name": block["name"], "arguments": msgspec.json.encode(block["input"]).decode()}
                turn.setdefault("tool_calls", []).append({"id": block["id"], "type": "function", "function": function})
            elif native := self.native(block):  # Some models refuse a round of calls without its reasoning.
                turn |= {native["field"]: native["details"] or block["thinking"]}
        if turn["content"] or "tool_calls" in turn:
            yield turn

    def take(self, data: bytes) -> None:
        if data.strip() == b"[DONE]":
            self.at_end()
            return
        chunk = _decode(data)
        if chunk.error:
            raise StreamError(chunk.error if isinstance(chunk.error, dict) else {"message": chunk.error})
        if usage := chunk.usage:
            cached = (usage.prompt_tokens_details or {}).get("cached_tokens") or 0
            self.count(usage.prompt_tokens, cached, usage.completion_tokens)
        for choice in chunk.choices or ():
            self._add(choice.delta or _Delta())
            self._finish_reason = choice.finish_reason or self._finish_reason

    def _add(self, delta: _Delta) -> None:
        thought = delta.reasoning_content or delta.reasoning
        if thought or delta.reasoning_details:
            self._reasoning_field = "reasoning_content" if delta.reasoning_content else "reasoning"
            self._details += delta.reasoning_details or []
            self._extend("thinking", thought or "")
        if delta.content:
            self._extend("text", delta.content)
        for call in delta.tool_calls or ():
            # Some servers send whole calls, each with the index 0.
            if call.index not in self._call_ids or (
                call.function.name and call.id and call.id != self._call_ids[call.index]
            ):
                self._call_ids[call.index] = call.id
                index = self._blocks[call.index] = self.reply.size
                self.begin_call(index, call.id, call.function.name or "")
            arguments = call.function.arguments or ""
            text = arguments if isinstance(arguments, str) else msgspec.json.encode(arguments).decode()
            self.reply.extend(self._blocks[call.index], text)

    def _extend(self, kind: str, text: str) -> None:
        if kind not in self._blocks:
            self._blocks[kind] = self.reply.size
            self.reply.begin(self._blocks[kind], {"type": kind})
        self.reply.extend(self._blocks[kind], text)

    def at_end(self) -> None:
        """The usage follows the finish reason, so only the end of the stream completes a reply."""
        if not self._finish_reason:
            super().at_end()
        if self._reasoning_field:
            name = "reasoning_details" if self._details else self._reasoning_field
            self.keep_native(self._blocks["thinking"], field=name, details=self._details)
        self.reply.finish(_UNFINISHED.get(self._finish_reason) or ("tool_use" if self._call_ids else "end_turn"))


def _to_model(blocks: list[ContentBlock]) -> Iterator[Json]:
    """Text goes as one string unless there is an image, since not every chat template takes parts."""
    for block in blocks:
        if block["type"] == "tool_result":
            yield {"role": "tool", "tool_call_id": block["tool_use_id"], "content": result_text(block)}
    text = "\n\n".join(block["text"] for block in filter(has_text, blocks))
    images = [{"type": "image_url", "image_url": {"url": image_url(b)}} for b in blocks if b["type"] == "image"]
    if text or images:
        yield {"role": "user", "content": [*images, {"type": "text", "text": text}] if images else text}
