"""What a model's server has refused so far, so that later requests leave it out."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from forge_tui.journal.events import Json
from forge_tui.providers import ContentBlock, ModelRequest
from forge_tui.providers.api.errors import ApiRefusal

_LEAST_TOKENS = 1024  # A smaller number in an error is not a size.
_OUTPUT_LIMIT = re.compile(r"max_(completion_|output_)?tokens|maximum tokens")
_CONTEXT_WINDOW = re.compile(
    r"(?:maximum context length is|context size \(|tokens allowed \(?|tokens > (?=\d+ maximum))\s*(\d{4,8})", re.I
)


@dataclass
class ModelLimits:
    """One model's limits at one server. They last as long as the process, and cost one refusal each to learn."""

    context_window: int | None = None
    output_tokens: int | None = None
    refused_fields: set[str] = field(default_factory=set)
    refused_images: set[str] = field(default_factory=set)  # The data of each.

    def apply(self, request: ModelRequest) -> ModelRequest:
        """Returns the request within the output limit, and with a note in place of each refused image."""
        if self.output_tokens:
            request = request._replace(output_tokens=min(request.output_tokens, self.output_tokens))
        if self.refused_images:
            turns = [turn | {"content": list(map(self._sendable, turn["content"]))} for turn in request.messages]
            request = request._replace(messages=turns)
        return request

    def _sendable(self, block: ContentBlock) -> ContentBlock:
        if block["type"] == "image" and block["source"]["data"] in self.refused_images:
            return {"type": "text", "text": "[It is not attached, because your server refused it.]"}
        return block

    def learn_sizes(self, refusal: ApiRefusal, request: ModelRequest) -> None:
        """Notes the context window or the output limit that a refusal names."""
        if window := _CONTEXT_WINDOW.search(refusal.said):
            self.context_window = int(window[1])
        if not refusal.mentions(_OUTPUT_LIMIT):
            return
        if refusal.is_too_long:  # The room that was asked for the reply counts too.
            sizes = [(self.context_window or 0) // 4]
        else:
            sizes = [int(number) for number in re.findall(r"\b\d{4,7}\b", refusal.said)]
        lower = [size for size in sizes if _LEAST_TOKENS <= size < request.output_tokens]
        if lower:
            self.output_tokens = max(lower)

    def refuse_latest_images(self, messages: list[Json]) -> list[str]:
        """Leaves out the images of the last message that has any. Returns the words that introduce each."""
        for message in reversed(messages):
            blocks: list[ContentBlock] = [{}, *message["content"]]
            labels = []
            for before, block in pairwise(blocks):
                if block["type"] == "image":
                    self.refused_images.add(block["source"]["data"])
                    labels.append(before.get("text", "An image").removesuffix(":"))
            if labels:
                return labels
        return []
