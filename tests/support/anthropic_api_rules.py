"""What the Messages API refuses with a 400."""

import hashlib
import json
import re


def unmarked(value):
    if isinstance(value, dict):
        return {key: unmarked(part) for key, part in value.items() if key != "cache_control"}
    return [unmarked(part) for part in value] if isinstance(value, list) else value


def signature(request, turn, thinking):
    """Binds thinking to the system prompt, the tools and the messages before `turn`."""
    bound = unmarked([request.get("system"), request.get("tools"), request["messages"][:turn], thinking])
    return hashlib.sha256(json.dumps(bound, sort_keys=True).encode()).hexdigest()


def complaints(request, *, paused):
    """`paused`: the last reply stopped with `pause_turn`, and may be sent back as the final message."""
    yield from _settings(request)
    messages = request["messages"]
    if not messages or messages[0]["role"] != "user":
        yield "messages: the first message must be the user's"
    if messages[-1]["role"] != "user" and not paused:
        yield "This model does not support assistant message prefill"
    for turn in range(len(messages)):
        yield from (f"messages.{turn}: {complaint}" for complaint in _message(request, turn))


def _settings(request):
    blocks = [block for message in request["messages"] for block in message["content"]]
    if sum("cache_control" in part for part in [request, *request["system"], *request.get("tools", []), *blocks]) > 4:
        yield "A maximum of 4 blocks with cache_control may be provided"
    if not all(block["text"].strip() for block in request["system"]):
        yield "system: text content blocks must be non-empty"
    if request.keys() & {"temperature", "top_p", "top_k"}:
        yield "Sampling parameters are not supported"
    if request.get("tool_choice", {}).get("type") in ("any", "tool"):
        yield "A forced tool_choice is not supported"
    thinking = request.get("thinking", {})
    if re.search(r"-4-5\b", request["model"]):
        if thinking.get("type") == "adaptive" or "output_config" in request:
            yield "This model supports neither adaptive thinking nor effort"
        if thinking and not 1024 <= thinking.get("budget_tokens", 0) < request["max_tokens"]:
            yield "budget_tokens must be at least 1024 and less than max_tokens"
    elif thinking.get("type") == "enabled":
        yield "budget_tokens is not supported on this model"


def _message(request, turn):
    messages = request["messages"]
    role, content = messages[turn]["role"], messages[turn]["content"]
    if not content:
        yield "all messages must have non-empty content"
    elif content[-1]["type"] == "thinking":
        yield "the final block in an assistant message cannot be `thinking`"
    if turn and messages[turn - 1]["role"] == role:
        yield "roles must alternate"
    for block in content:
        if block["type"] == "text" and not block["text"].strip():
            yield "text content blocks must be non-empty"
        if block["type"] == "thinking" and block.get("signature") != signature(request, turn, block["thinking"]):
            yield "this thinking block is bound to a different conversation"
    called = [block["id"] for block in messages[turn - 1]["content"] if block["type"] == "tool_use"] if turn else []
    answered = [block["tool_use_id"] for block in content if block["type"] == "tool_result"]
    if sorted(called) != sorted(answered) or any(block["type"] != "tool_result" for block in content[: len(called)]):
        yield "each tool_use needs one tool_result, at the start of the next message"
