"""The body of a Responses request. Nothing is stored at OpenAI, so each request replays the encrypted reasoning."""

import re
from collections.abc import Iterator, Set
from hashlib import sha256

from forge_tui.journal.events import Json
from forge_tui.providers import WEB_SEARCH_TOOL, ContentBlock, ModelRequest
from forge_tui.providers.openai.history import (
    arguments_text,
    function_schema,
    has_text,
    image_url,
    native_fields,
    result_text,
)

RESPONSES_OPTIONAL_FIELDS = {
    "prompt_cache_key": r"prompt_cache_key",
    "include": r"\binclude\b",
    "strict": r"\bstrict\b",
    "phase": r"\bphase\b",
    "summary": r"summar(y|ies)",
    "effort": r"effort",
    "reasoning": r"\breasoning\b",
}
_REASONING_MODEL = re.compile(r"(gpt-([5-9]|\d\d)|o\d)(?!.*-chat)")


def responses_body(request: ModelRequest, origin: str, without: Set[str] = frozenset()) -> Json:
    """Returns the body, less the optional fields in `without`."""
    tools = [
        tool if tool == WEB_SEARCH_TOOL else {"type": "function", **function_schema(tool), "strict": False}
        for tool in request.tools
    ]
    items = [
        item
        for message in request.messages
        for block in message["content"]
        for item in _items(message["role"], block, origin)
    ]
    body: Json = {
        "model": request.model,
        "stream": True,
        "store": False,
        "instructions": request.system,
        "prompt_cache_key": sha256(request.system.encode(errors="replace")).hexdigest()[:32],
        "tools": [_less(tool, without) for tool in tools],
        "input": [item if item["type"] == "reasoning" else _less(item, without) for item in items],
    }
    if _REASONING_MODEL.match(request.model):
        effort = {"effort": request.effort} if request.effort else {}
        body["reasoning"] = _less({"summary": "auto", **effort}, without)
        body["include"] = ["reasoning.encrypted_content"]
    return _less(body, without)


def _less(fields: Json, without: Set[str]) -> Json:
    return {name: value for name, value in fields.items() if name not in without}


def _items(role: str, block: ContentBlock, origin: str) -> Iterator[Json]:
    kept = native_fields(block, origin)
    if has_text(block):
        phase = {"phase": kept["phase"]} if kept else {}
        part = {"type": "input_text" if role == "user" else "output_text", "text": block["text"]}
        yield {"type": "message", "role": role, "content": [part], **phase}
    elif block["type"] == "image":
        yield {"type": "message", "role": role, "content": [{"type": "input_image", "image_url": image_url(block)}]}
    elif block["type"] == "tool_use":
        arguments = arguments_text(block)
        yield {"type": "function_call", "call_id": block["id"], "name": block["name"], "arguments": arguments}
    elif block["type"] == "tool_result":
        yield {"type": "function_call_output", "call_id": block["tool_use_id"], "output": result_text(block)}
    elif block["type"] == "thinking" and "item" in kept:
        yield kept["item"]
