"""Reading a Chat Completions response into a reply, in the dialects of the servers that speak it."""

from dataclasses import dataclass

from forge_tui.journal.events import Json
from forge_tui.providers import ModelRequest, TransientModelError
from forge_tui.providers.api.errors import ApiRefusal
from forge_tui.providers.openai.reader import OpenAIReader, arguments_in, text_in
from forge_tui.providers.reply import StreamingReply

_UNFINISHED = {"length": "max_tokens", "model_length": "max_tokens", "content_filter": "refusal"}
_REASONING_TEXTS = ("reasoning_content", "reasoning")
_REASONING_LISTS = ("reasoning_details", "thinking_blocks")  # OpenRouter's and LiteLLM's.
_STREAMED_IN_PIECES = ("text", "summary", "thinking")
_CALL_EXTRAS = ("extra_content", "provider_specific_fields")  # They hold signatures, which must go back.


@dataclass
class _OpenCall:
    block: int
    given_id: str


class ChatReader(OpenAIReader):
    """Reads Chat Completions. The usage follows the finish reason, so only the stream's end completes a reply."""

    def __init__(self, request: ModelRequest, reply: StreamingReply, origin: str) -> None:
        super().__init__(request, reply, origin)
        self._blocks: dict[str, int] = {}  # The text's and the thinking's.
        self._calls: dict[object, _OpenCall] = {}  # By the server's index.
        self._reasoning_field = ""
        self._details: list[Json] = []
        self._finish_reason = ""

    def take(self, event: Json) -> None:
        if isinstance(event, list):  # How Gemini sends an error.
            raise ApiRefusal.in_stream(event)
        self.count(event.get("usage"), "prompt_tokens", "completion_tokens")
        for choice in event.get("choices") or ():
            if choice.get("error"):
                raise ApiRefusal.in_stream(choice)
            self._add(choice.get("delta") or choice.get("message") or {})
            self._finish_reason = choice.get("finish_reason") or self._finish_reason

    def take_whole(self, body: Json) -> None:
        self.take(body)

    def at_end(self) -> None:
        if not self._finish_reason:
            super().at_end()
        if self._finish_reason == "error":
            raise TransientModelError("The model's server failed in the middle of the reply.")
        if self._reasoning_field:
            self.keep_native(self._blocks["thinking"], field=self._reasoning_field, details=self._details)
        self.reply.finish(_UNFINISHED.get(self._finish_reason, "end_turn"))

    def _add(self, delta: Json) -> None:
        self._add_reasoning(delta)
        content = delta.get("content")
        for part in content if isinstance(content, list) else [content]:
            if isinstance(part, dict) and part.get("type") == "thinking":
                self._extend("thinking", text_in(part.get("thinking")))
            elif text := text_in(part):
                self._extend("text", text)
        for call in delta.get("tool_calls") or ():
            self._add_call(call)

    def _add_reasoning(self, delta: Json) -> None:
        """Shows the reasoning, and notes the field under which it goes back. A list of details outranks plain text."""
        if name := next(filter(delta.get, _REASONING_TEXTS), ""):
            self._extend("thinking", text_in(delta[name]))
            self._reasoning_field = self._reasoning_field or name
        if name := next(filter(delta.get, _REASONING_LISTS), ""):
            self._extend("thinking", "")
            self._reasoning_field = name
            for fragment in delta[name]:
                _join_fragment(self._details, fragment)

    def _add_call(self, call: Json) -> None:
        function, index = call.get("function") or {}, call.get("index") or 0
        name, given_id = text_in(function.get("name")), text_in(call.get("id"))
        arguments = arguments_in(function.get("arguments"))
        if index not in self._calls or (name and self._is_another_call(self._calls[index], given_id, arguments)):
            self._calls[index] = _OpenCall(self.reply.size, given_id)
            self.begin_call(self.reply.size, given_id, name)
        block = self._calls[index].block
        if name:
            self.reply.block(block)["name"] = name
        self.reply.extend(block, arguments)
        if extras := {field: call[field] for field in _CALL_EXTRAS if call.get(field)}:
            self.keep_native(block, extras=extras)

    def _is_another_call(self, latest: _OpenCall, given_id: str, arguments: str) -> bool:
        """Whether a named fragment begins a call of its own. Some servers send whole calls, each with the index 0."""
        if given_id and latest.given_id and given_id != latest.given_id:
            return True
        return arguments.startswith("{") and self.reply.has_whole_arguments(latest.block)

    def _extend(self, kind: str, text: str) -> None:
        if kind not in self._blocks:
            self._blocks[kind] = self.reply.size
            self.reply.begin(self._blocks[kind], {"type": kind})
        self.reply.extend(self._blocks[kind], text)


def _join_fragment(details: list[Json], fragment: Json) -> None:
    """Adds a fragment of reasoning to the detail that it continues. A signature holds only for the whole text."""
    detail = next((detail for detail in reversed(details) if _continues(fragment, detail)), None)
    if detail is None:
        details.append(dict(fragment))
        return
    for key, value in fragment.items():
        if key in _STREAMED_IN_PIECES:
            detail[key] = text_in(detail.get(key)) + text_in(value)
        elif value:
            detail[key] = value


def _continues(fragment: Json, detail: Json) -> bool:
    """Whether a fragment belongs to a detail. One that is encrypted or signed is complete."""
    is_same = all(fragment.get(key) == detail.get(key) for key in ("type", "index"))
    return is_same and not detail.get("data") and not detail.get("signature")
