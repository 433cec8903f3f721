"""The body of a Messages API request."""

import re

from forge_tui.journal.events import Json
from forge_tui.providers import ContentBlock, ModelRequest
from forge_tui.providers.reply import NATIVE

_CACHE = {"cache_control": {"type": "ephemeral"}}
_VERSION = re.compile(r"claude-[a-z]+-(\d+)(?:[-.](\d)(?!\d))?")
_LEAST_THINKING_BUDGET = 1024


def request_body(request: ModelRequest, *, automatic_cache: bool = True) -> Json:
    """Three cache markers: after the system prompt, on the previous turn, and on the last block.

    Where the cache is automatic, the last one stands at the top level.
    """
    turns = _sendable(request.messages)
    # The cache looks back only 20 blocks from a marker, and one round of calls can be longer than that.
    for turn in turns[-3:-2] if automatic_cache else [*turns[-3:-2], *turns[-1:]]:
        if turn["role"] == "user":
            turn["content"][-1] = turn["content"][-1] | _CACHE
    return {
        "model": request.model,
        "max_tokens": request.output_tokens,
        "stream": True,
        **_thinking(request),
        **(_CACHE if automatic_cache else {}),
        "tools": [{**tool, "eager_input_streaming": True} for tool in request.tools],
        "system": [{"type": "text", "text": request.system, **_CACHE}] if request.system else [],
        "messages": turns,
    }


def _thinking(request: ModelRequest) -> Json:
    """Another vendor's model behind this API is sent no thinking settings at all."""
    named = _VERSION.search(request.model)
    if not named:
        return {}
    version = (int(named[1]), int(named[2] or 0))
    if version < (4, 6):
        budget = request.output_tokens // 4
        return {"thinking": {"type": "enabled", "budget_tokens": budget}} if budget >= _LEAST_THINKING_BUDGET else {}
    effort = "high" if request.effort == "xhigh" and version == (4, 6) else request.effort
    # Without `display`, the narration between tool calls comes back empty.
    adaptive = {"thinking": {"type": "adaptive", "display": "summarized"}}
    return {**adaptive, "output_config": {"effort": effort}} if effort else adaptive


def _sendable(messages: list[Json]) -> list[Json]:
    """Without what the API refuses. A turn always comes out the same, so the cache and signed thinking hold."""
    turns: list[Json] = []
    for message in messages:
        content = [_without_native(block) for block in message["content"] if not _is_void(block)]
        while content and content[-1]["type"].endswith("thinking"):
            content.pop()
        if turns and turns[-1]["role"] == message["role"]:
            turns[-1]["content"] += content
        elif content:
            turns.append({"role": message["role"], "content": content})
    return turns


def _is_void(block: ContentBlock) -> bool:
    if block["type"] == "text":
        return not block["text"] or block["text"].isspace()
    return block["type"] == "thinking" and not block.get("signature")


def _without_native(block: ContentBlock) -> ContentBlock:
    return {key: value for key, value in block.items() if key != NATIVE} if NATIVE in block else block
