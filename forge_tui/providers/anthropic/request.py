"""The body of a Messages API request."""

import re
from collections.abc import Set

from forge_tui.journal.events import Json
from forge_tui.providers import WEB_SEARCH_TOOL, ContentBlock, ModelRequest
from forge_tui.providers.reply import NATIVE

TOP_LEVEL_CACHE = "top-level cache_control"
MESSAGES_OPTIONAL_FIELDS = {
    "eager_input_streaming": r"eager_input_streaming",
    TOP_LEVEL_CACHE: r"cache_control",
    "output_config": r"output_config|effort",
    "display": r"\bdisplay\b",
    "thinking": r"thinking|adaptive",
    "cache_control": r"cache_control|prompt caching",
}
_CACHE = {"cache_control": {"type": "ephemeral"}}
_WEB_SEARCH = {"type": "web_search_20250305", "name": "web_search", "max_uses": 5}
_VERSION = re.compile(r"claude-[a-z]+-(\d+)(?:[-.](\d)(?!\d))?")
_LEAST_THINKING_BUDGET = 1024


def request_body(request: ModelRequest, without: Set[str] = frozenset()) -> Json:
    """Returns the body, less the optional fields in `without`."""
    eager = {} if "eager_input_streaming" in without else {"eager_input_streaming": True}
    body: Json = {
        "model": request.model,
        "max_tokens": request.output_tokens,
        "stream": True,
        **{name: value for name, value in _thinking_settings(request, without).items() if name not in without},
        "tools": [_WEB_SEARCH if tool == WEB_SEARCH_TOOL else tool | eager for tool in request.tools],
        "system": [{"type": "text", "text": request.system}] if request.system else [],
        "messages": _sendable(request.messages),
    }
    if "cache_control" not in without:
        _mark_for_cache(body, at_top_level=TOP_LEVEL_CACHE not in without)
    return body


def _mark_for_cache(body: Json, *, at_top_level: bool) -> None:
    """Marks the system prompt, the previous turn and the last block. A mark at the top level means the last block."""
    # The cache looks back only 20 blocks from a mark, and one round of calls can be longer than that.
    turns = body["messages"][-3:-2]
    if at_top_level:
        body |= _CACHE
    else:
        turns += body["messages"][-1:]
    for blocks in [body["system"], *(turn["content"] for turn in turns if turn["role"] == "user")]:
        if blocks:
            blocks[-1] = blocks[-1] | _CACHE


def _thinking_settings(request: ModelRequest, without: Set[str]) -> Json:
    """Returns the settings that the model's version takes. Another vendor's model behind this API is sent none."""
    named = _VERSION.search(request.model)
    if not named:
        return {}
    version = (int(named[1]), int(named[2] or 0))
    if version < (4, 6):
        budget = request.output_tokens // 4
        return {"thinking": {"type": "enabled", "budget_tokens": budget}} if budget >= _LEAST_THINKING_BUDGET else {}
    settings: Json = {"thinking": {"type": "adaptive"}}
    if "display" not in without:  # Without it, the narration between tool calls comes back empty.
        settings["thinking"]["display"] = "summarized"
    if request.effort:
        lacks_xhigh = request.effort == "xhigh" and version == (4, 6)
        settings["output_config"] = {"effort": "high" if lacks_xhigh else request.effort}
    return settings


def _sendable(messages: list[Json]) -> list[Json]:
    """Returns the turns less what the API refuses. Each always comes out the same, so the cache and signatures hold."""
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
