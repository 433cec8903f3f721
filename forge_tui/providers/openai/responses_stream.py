"""Reading a response of OpenAI's Responses protocol into a reply."""

from forge_tui.journal.events import Json
from forge_tui.providers import ModelRequest
from forge_tui.providers.api.errors import ApiRefusal
from forge_tui.providers.openai.reader import OpenAIReader, arguments_in, text_in
from forge_tui.providers.reply import StreamingReply

_DELTAS = (
    "response.output_text.delta",
    "response.refusal.delta",
    "response.reasoning_summary_text.delta",
    "response.reasoning_text.delta",
    "response.function_call_arguments.delta",
)
_ITEM_TYPES = ("function_call", "message", "reasoning")


class ResponsesReader(OpenAIReader):
    """Reads the Responses protocol. Each output item becomes one block, under the item's index."""

    def __init__(self, request: ModelRequest, reply: StreamingReply, origin: str) -> None:
        super().__init__(request, reply, origin)
        self._begun: set[int] = set()
        self._streamed: set[int] = set()
        self._is_refusal = False

    def take(self, event: Json) -> None:
        kind, index = event.get("type"), event.get("output_index") or 0
        if kind in _DELTAS and index in self._begun:
            self._streamed.add(index)
            self.reply.extend(index, text_in(event.get("delta")))
            if kind == "response.refusal.delta":
                self._is_refusal = True
        elif kind == "response.reasoning_summary_part.added" and index in self._streamed:
            self.reply.extend(index, "\n\n")
        elif kind == "response.output_item.added":
            self._begin(index, event["item"])
        elif kind == "response.output_item.done":
            self._complete(index, event["item"])
        elif kind in ("response.completed", "response.incomplete", "response.failed"):
            self.take_whole(event.get("response") or {}, has_failed=kind == "response.failed")
        elif kind in ("error", "response.error"):
            raise ApiRefusal.in_stream(event)

    def take_whole(self, body: Json, *, has_failed: bool = False) -> None:
        self.count(body.get("usage"), "input_tokens", "output_tokens")
        searches = [item for item in body.get("output") or () if item.get("type") == "web_search_call"]
        self.reply.usage.web_searches = len(searches)
        if has_failed:
            raise ApiRefusal.in_stream(body.get("error"))
        if not self._begun:
            for index, item in enumerate(body.get("output") or ()):
                self._complete(index, item)
        if cut := body.get("incomplete_details"):
            self.reply.finish("refusal" if cut.get("reason") == "content_filter" else "max_tokens")
        else:
            self.reply.finish("refusal" if self._is_refusal else "end_turn")

    def _begin(self, index: int, item: Json) -> None:
        if index in self._begun or item["type"] not in _ITEM_TYPES:
            return
        self._begun.add(index)
        if item["type"] == "function_call":
            self.begin_call(index, text_in(item.get("call_id")), text_in(item["name"]))
        else:
            self.reply.begin(index, {"type": "text" if item["type"] == "message" else "thinking"})

    def _complete(self, index: int, item: Json) -> None:
        """Ends an item's block. A server may send an item whole, without any delta."""
        self._begin(index, item)
        if index not in self._begun:
            return
        if index not in self._streamed:
            self._streamed.add(index)
            text = arguments_in(item.get("arguments")) or text_in(item.get("summary") or item.get("content"))
            self.reply.extend(index, text)
        if item.get("encrypted_content"):
            # With its id, the API would look for it in a store that we do not use.
            reasoning = {"summary": item.get("summary") or [], "encrypted_content": item["encrypted_content"]}
            self.keep_native(index, item={"type": "reasoning", **reasoning})
        elif item.get("phase"):
            self.keep_native(index, phase=item["phase"])
