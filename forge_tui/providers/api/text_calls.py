"""Reading the tool calls that a model wrote as text, because its server has no parser for them."""

import json
import re
from contextlib import suppress
from typing import NamedTuple

from forge_tui.journal.events import Json
from forge_tui.providers import ModelRequest
from forge_tui.providers.model_ref import family_of
from forge_tui.providers.reply import StreamingReply, new_call_id

# Calls begin on a line of their own, or after a marker that no prose has.
_START = re.compile(r"<tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>|^[ \t]*<function=", re.MULTILINE)
_WRAPPER = re.compile(r"(?:\s|</?tool_call>|\[TOOL_CALLS\]|<\|python_tag\|>|```(?:json)?)*")
_FUNCTION = re.compile(r"<function=([\w.-]+)>(.*?)</function>", re.DOTALL)  # Qwen3-Coder and Llama.
_PARAMETER = re.compile(r"<parameter=([\w.-]+)>\n?(.*?)\n?</parameter>", re.DOTALL)
_NAMED = re.compile(r"([\w.-]+)(?:\[ARGS\])?(?=\{)")  # Mistral.
_KEYED = re.compile(r"([\w.-]+)\s*((?:<arg_key>.*?</arg_value>\s*)*)</tool_call>", re.DOTALL)  # GLM.
_KEY_AND_VALUE = re.compile(r"<arg_key>(.*?)</arg_key>\s*<arg_value>(.*?)</arg_value>", re.DOTALL)
_decode_at = json.JSONDecoder(strict=False).raw_decode


class TextCall(NamedTuple):
    name: str
    arguments: Json


def adopt_text_calls(reply: StreamingReply, request: ModelRequest) -> bool:
    """Turns the calls that end a reply's text into real ones. Returns whether there were any.

    They count only if each names a tool and no words follow, so a call that the model merely quotes is not run.
    """
    last = reply.blocks[-1] if reply.blocks else {}
    if reply.stop_reason != "end_turn" or last.get("type") != "text" or family_of(request.model) == "claude":
        return False
    prose, calls = split_text_calls(last["text"])
    tools = {tool["name"] for tool in request.tools}
    if not calls or any(call.name not in tools for call in calls):
        return False
    reply.blocks[-1:] = [last | {"text": prose}] if prose else []
    for call in calls:
        reply.blocks.append({"type": "tool_use", "id": new_call_id(), "name": call.name, "input": call.arguments})
    reply.stop_reason = "tool_use"
    return True


def split_text_calls(text: str) -> tuple[str, list[TextCall]]:
    """Returns the words before the calls that end `text`, and those calls. Bare JSON counts only as the whole text."""
    marker = _START.search(text)
    at = marker.start() if marker else 0
    prose, calls = text[:at], []
    if prose.count("```") % 2 == 0:  # Inside a code fence, it is an example.
        with suppress(ValueError, RecursionError):
            while (at := _past_wrappers(text, at)) < len(text):
                found, at = _calls_at(text, at)
                calls += found
            json.dumps(calls, ensure_ascii=False, allow_nan=False).encode()  # Fails on what no journal can hold.
            return prose.strip(), calls
    return text, []


def _past_wrappers(text: str, at: int) -> int:
    wrappers = _WRAPPER.match(text, at)
    return wrappers.end() if wrappers else at


def _calls_at(text: str, at: int) -> tuple[list[TextCall], int]:
    """Returns the calls that begin at a place, and where they end. Raises ValueError if none does."""
    if function := _FUNCTION.match(text, at):
        body = function[2].strip()
        arguments = _decode_at(body)[0] if body.startswith("{") else dict(_PARAMETER.findall(body))
        return [TextCall(function[1], arguments)], function.end()
    if keyed := _KEYED.match(text, at):
        return [TextCall(keyed[1], dict(_KEY_AND_VALUE.findall(keyed[2])))], keyed.end()
    if named := _NAMED.match(text, at):
        arguments, end = _decode_at(text, named.end())
        return [TextCall(named[1], arguments)], end
    value, end = _decode_at(text, at)
    return [_json_call(item) for item in (value if isinstance(value, list) else [value])], end


def _json_call(value: object) -> TextCall:
    match value:
        case {"name": str(name), "arguments": dict(arguments)} | {"name": str(name), "parameters": dict(arguments)}:
            return TextCall(name, arguments)
        case {"name": str(name), "arguments": str(encoded)}:
            return _json_call({"name": name, "parameters": json.loads(encoded)})
    raise ValueError("It is not a call.")
