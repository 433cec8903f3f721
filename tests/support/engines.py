"""Runs on real engines: the user's prefs, stand-ins for CLIs, and a loopback server for OpenAI's two protocols."""

import json
import os
import shutil
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from forge_tui.base.files import write_atomically
from forge_tui.pipeline.engine import Engine
from forge_tui.prefs.load import user_file
from forge_tui.runs.state import Note
from tests.support.forge import Forge

OPENAI_KEY = "sk-dummy-openai-key-for-tests"
FIXES = {"shell": "echo 42 > answer.txt", "result": {"outcome": "done", "title": "fix: give the right answer"}}
APPROVES = {"result": {"verdict": "approve"}}


def set_prefs(**prefs):
    write_atomically(user_file(), json.dumps(prefs))


def notes(state):
    return "\n".join(entry.text for entry in state.entries if isinstance(entry, Note))


class Staffed(Forge):
    """With whatever engines the prefs and the environment name."""

    def __init__(self, repo, *, answers=None, watch=None):
        super().__init__(repo, [], answers=answers, watch=watch)
        self.engine = Engine(repo.root, self._open, attended=answers is not None)

    async def _until_rest(self, order):
        try:
            return await super()._until_rest(order)
        finally:
            await self.engine.close()


class Clis:
    """`add("codex", run, ...)`: each run may have a `shell` command, a `result`, an `error` and an `exit` code."""

    def __init__(self, folder, monkeypatch):
        """No real CLI stays in reach, wherever it is installed."""
        self.folder = folder
        for tool in ("git", "sh", "bash", "grep", "rm", "chmod", "mkdir", "cat", "cp", "sleep", "env"):
            (folder / tool).symlink_to(shutil.which(tool))
        monkeypatch.setenv("PATH", str(folder))
        monkeypatch.setenv("FORGE_TUI_SANDBOX", "off")

    def add(self, name, *runs, logged_in=True):
        (self.folder / f"{name}.json").write_text(json.dumps({"runs": runs, "logged_in": logged_in}))
        script = Path(__file__).with_name("stand_in.py")
        (self.folder / name).write_text(
            f'#!/bin/sh\nexec "{sys.executable}" -IS "{script}" {name} "{self.folder}" "$@"\n'
        )
        (self.folder / name).chmod(0o755)

    def calls(self, name):
        path = self.folder / f"{name}.calls"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


class MockOpenAI:
    """Plays `replies` in turn, as `say`, `think` and `call` blocks or as `(status, error)`. `pages` has the rest."""

    def __init__(self, replies=(), pages=None):
        self.replies, self.pages = list(replies), pages or {}
        self.requests, self.keys, self.violations = [], set(), []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.api = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        assert not self.violations


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        page = self.server.api.pages.get(self.path)
        self._send(404 if page is None else 200, json.dumps(page))

    def do_POST(self):
        api, request = self.server.api, json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.path not in _PROTOCOLS:
            return self.do_GET()
        complaints, events = _PROTOCOLS[self.path]
        api.requests.append(request)
        api.keys.add(self.headers["authorization"])
        api.violations += complaints(request)
        reply = (400, {"message": api.violations[0]}) if api.violations else api.replies.pop(0)
        if isinstance(reply, tuple):
            return self._send(reply[0], json.dumps({"error": reply[1]}))
        frames = (event if isinstance(event, str) else json.dumps(event) for event in events(reply, len(api.requests)))
        return self._send(200, "".join(f"data: {frame}\n\n" for frame in frames), "text/event-stream")

    def _send(self, status, text, kind="application/json"):
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("content-type", kind)
            self.end_headers()
            self.wfile.write(text.encode())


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
    if schema.keys() - {
        "type",
        "description",
        "enum",
        "anyOf",
        "items",
        "properties",
        "required",
        "additionalProperties",
    }:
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


def opt_in(variable):
    """The variable's value, read before the environment is scrubbed, and a mark that skips a test without it."""
    value = os.environ.get(variable, "")
    return value, pytest.mark.skipif(not value, reason=f"{variable} is not set")
