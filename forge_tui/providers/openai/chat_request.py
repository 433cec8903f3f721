"""The body of a Chat Completions request."""

from collections.abc import Iterator, Set

from forge_tui.journal.events import Json
from forge_tui.providers import ContentBlock, ModelRequest
from forge_tui.providers.model_ref import family_of
from forge_tui.providers.openai.history import (
    arguments_text,
    function_schema,
    has_text,
    image_url,
    native_fields,
    result_text,
)
from forge_tui.providers.table import GOOGLE

CHAT_OPTIONAL_FIELDS = {
    "stream_options": r"stream_options|include_usage",
    "cache_control": r"cache_control",
    "reasoning_content": r"reasoning_content",
    "reasoning_details": r"reasoning_details",
    "reasoning": r"\breasoning\b",
    "thinking_blocks": r"thinking_blocks",
    "provider_specific_fields": r"provider_specific_fields",
    "extra_content": r"extra_content",
}
# Gemini refuses a call without a signature. This is the one that Google documents for a call that it did not make.
_NOT_GEMINIS_CALL = {"extra_content": {"google": {"thought_signature": "skip_thought_signature_validator"}}}


def chat_body(request: ModelRequest, origin: str, without: Set[str] = frozenset()) -> Json:
    """Returns the body, which has no output limit: each server has its own, and refuses one that is larger."""
    blocks = (block for message in request.messages for block in message["content"])
    given_ids = {block["id"]: kept["id"] for block in blocks if "id" in (kept := native_fields(block, origin))}
    messages: list[Json] = [{"role": "system", "content": request.system}]
    for message in request.messages:
        if message["role"] == "assistant":
            messages += _assistant_messages(message["content"], origin, without)
        else:
            messages += _user_messages(message["content"], given_ids)
    if family_of(request.model) == "claude" and "cache_control" not in without:
        _mark_for_cache(messages)
    body: Json = {"model": request.model, "stream": True, "messages": messages}
    if "stream_options" not in without:
        body["stream_options"] = {"include_usage": True}
    if request.tools:
        body["tools"] = [{"type": "function", "function": function_schema(tool)} for tool in request.tools]
    return body


def _assistant_messages(blocks: list[ContentBlock], origin: str, without: Set[str]) -> Iterator[Json]:
    turn: Json = {"role": "assistant", "content": _text_of(blocks)}
    for block in blocks:
        kept = native_fields(block, origin)
        if block["type"] == "tool_use":
            turn.setdefault("tool_calls", []).append(_call(block, origin, without))
        elif kept and kept["field"] not in without:  # Some models refuse a round of calls without its reasoning.
            turn[kept["field"]] = kept["details"] or block["thinking"]
    if turn["content"] or "tool_calls" in turn:
        yield turn


def _call(block: ContentBlock, origin: str, without: Set[str]) -> Json:
    kept = native_fields(block, origin)
    extras = kept.get("extras", {})
    if not extras and origin.startswith(f"{GOOGLE}/"):
        extras = _NOT_GEMINIS_CALL
    function = {"name": block["name"], "arguments": arguments_text(block)}
    call = {"id": kept.get("id", block["id"]), "type": "function", "function": function}
    return call | {name: value for name, value in extras.items() if name not in without}


def _user_messages(blocks: list[ContentBlock], given_ids: dict[str, str]) -> Iterator[Json]:
    """Yields the results, and then the rest. Not every chat template takes parts, so text alone goes as a string."""
    for block in blocks:
        if block["type"] == "tool_result":
            call_id = given_ids.get(block["tool_use_id"], block["tool_use_id"])
            yield {"role": "tool", "tool_call_id": call_id, "content": result_text(block)}
    text = _text_of(blocks)
    images = [block for block in blocks if block["type"] == "image"]
    if images:
        parts = [{"type": "image_url", "image_url": {"url": image_url(image)}} for image in images]
        yield {"role": "user", "content": [*parts, {"type": "text", "text": text}]}
    elif text:
        yield {"role": "user", "content": text}


def _text_of(blocks: list[ContentBlock]) -> str:
    return "\n\n".join(block["text"] for block in blocks if has_text(block))


def _mark_for_cache(messages: list[Json]) -> None:
    """Marks the system prompt, the end of the previous request and the last message. Claude caches only at marks."""
    replies = [at for at, message in enumerate(messages) if message["role"] == "assistant"]
    previous_end = replies[-1] - 1 if replies else 0
    for at in {0, previous_end, len(messages) - 1}:
        content = messages[at]["content"]
        if content:
            *parts, last = [{"type": "text", "text": content}] if isinstance(content, str) else content
            messages[at]["content"] = [*parts, last | {"cache_control": {"type": "ephemeral"}}]
