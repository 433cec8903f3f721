"""A loopback server for OpenAI's two protocols, which refuses what the real ones do."""

import json

from tests.support.loopback import Handler, Loopback

OPENAI_KEY = "sk-dummy-openai-key-for-tests"
_STRICT_KEYWORDS = {"type", "description", "enum", "anyOf", "items", "properties", "required", "additionalProperties"}


class MockOpenAI(Loopback):
    """Plays `replies` in turn, as `say`, `think` and `call` blocks or as `(status, error)`. `pages` has the rest."""

    def __init__(self, replies=(), pages=None, prompt_tokens=1000):
        super().__init__(_Handler)
        self.replies, self.pages = list(replies), pages or {}
        self.requests, self.keys, self.violations = [], set(), []
        self.headers, self.prompt_tokens = [], prompt_tokens
        self.url = f"{self.origin}/v1"

    def __exit__(self, *_):
        super().__exit__()
        assert not self.violations


class _Handler(Handler):
    def do_GET(self):
        page = self.server.pages.get(self.path)
        self._send(404 if page is None else 200, json.dumps(page))

    def do_POST(self):
        api, request = self.server, json.loads(self.read_body())
        if self.path not in _PROTOCOLS:
            return self.do_GET()
        complaints, events = _PROTOCOLS[self.path]
        api.requests.append(request)
        api.headers += self.headers.items()
        api.keys.add(self.headers["authorization"])
        api.violations += complaints(request)
        reply = (400, {"message": api.violations[0]}) if api.violations else api.replies.pop(0)
        if isinstance(reply, tuple):
            return self._send(reply[0], json.dumps({"error": reply[1]}))
        frames = (event if isinstance(event, str) else json.dumps(event) for event in events(reply, len(api.requests)))
        stream = "".join(f"data: {frame}\n\n" for frame in frames)
        stream = stream.replace('"prompt_tokens": 1000', f'"prompt_tokens": {api.prompt_tokens}')
        return self._send(200, stream, "text/event-stream")

    def _send(self, status, text, kind="application/json"):
        self.reply(status, {"content-type": kind}, text.encode())


def _responses_complaints(request):
    items = request["input"]
    called = [item["call_id"] for item in items if item.get("type", "").endswith("_call")]
    answered = [item["call_id"] for item in items if item.get("type", "").endswith("_call_output")]
    if sorted(called) != sorted(answered) or len(set(called)) != len(called):
        yield "each call needs one output"
    if any(item.get("type") == "reasoning" and not item.get("encrypted_content") for item in items):
        yield "reasoning that is not stored needs its encrypted content"
    if any("function" in tool for tool in request.get("tools", ())):
        yield "tools are flat here"
    for item in (item for item in items if item.get("type") == "message"):
        if any((part["type"] == "output_text") != (item["role"] == "assistant") for part in item["content"]):
            yield "only the assistant's content is output_text"
    if schema := request.get("text", {}).get("format", {}).get("schema"):
        yield from strict_complaints(schema)


def strict_complaints(schema):
    if schema.keys() - _STRICT_KEYWORDS:
        yield f"a keyword is not supported: {list(schema)}"
    if not schema.keys() & {"type", "anyOf"}:
        yield "every schema needs a type"
    properties = schema.get("properties", {})
    is_closed = schema.get("additionalProperties") is False and schema.get("required") == list(properties)
    if schema.get("type") == "object" and not is_closed:
        yield "every property must be required, and no other allowed"
    for part in [*properties.values(), *schema.get("anyOf", ()), *filter(None, [schema.get("items")])]:
        yield from strict_complaints(part)


def responses_events(blocks, number):
    for index, block in enumerate(blocks):
        if block["type"] == "tool_use":
            text, subject = json.dumps(block["input"]), "function_call_arguments"
            item = {
                "type": "function_call",
                "call_id": f"call_{number}_{index}",
                "name": block["name"],
                "arguments": text,
            }
        elif block["type"] == "thinking":
            text, subject = block["thinking"], "reasoning_summary_text"
            summary = [{"type": "summary_text", "text": text}]
            item = {"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": f"sealed-{number}"}
        elif block["type"] == "text":
            text, subject = block["text"], "output_text"
            content = [{"type": "output_text", "text": text}]
            item = {"type": "message", "id": "msg_1", "role": "assistant", "phase": "commentary", "content": content}
        else:
            text, item = "", block
        yield {"type": "response.output_item.added", "output_index": index, "item": item}
        for at in range(0, len(text), 20):
            yield {"type": f"response.{subject}.delta", "output_index": index, "delta": text[at : at + 20]}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    usage = {"input_tokens": 1000, "output_tokens": 50, "total_tokens": 1050}
    usage["input_tokens_details"] = {"cached_tokens": 400}
    yield {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}}


def _chat_complaints(request):
    waiting = []
    for message in request["messages"]:
        if message["role"] == "tool" and message["tool_call_id"] in waiting:
            waiting.remove(message["tool_call_id"])
        elif waiting or message["role"] == "tool":
            yield "each call needs one tool message, straight after it"
        waiting += [call["id"] for call in message.get("tool_calls", ())]
    if waiting or request["messages"][-1]["role"] == "assistant":
        yield "the last message must be the user's or a tool's"
    if any("function" not in tool for tool in request.get("tools", ())):
        yield "tools are nested here"


def chat_events(blocks, _number):
    """Like many local servers, it numbers calls afresh in each reply."""

    def chunk(finish_reason=None, **delta):
        return {"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}

    for index, block in enumerate(blocks):
        if block["type"] == "tool_use":
            text = json.dumps(block["input"])
            yield chunk(tool_calls=[{"index": index, "id": f"call_{index}", "function": {"name": block["name"]}}])
            for piece in (text[:9], text[9:]):
                yield chunk(tool_calls=[{"index": index, "function": {"arguments": piece}}])
        else:
            yield chunk(**{"content" if block["type"] == "text" else "reasoning_content": block[block["type"]]})
    yield chunk("stop")
    yield {"choices": [], "usage": {"prompt_tokens": 1000, "completion_tokens": 50}}
    yield "[DONE]"


_PROTOCOLS = {
    "/v1/responses": (_responses_complaints, responses_events),
    "/v1/chat/completions": (_chat_complaints, chat_events),
}
