"""A loopback Messages API that plays a script and enforces the real one's rules.

with MockApi([[say("Looking."), call("read_file", path="a.py")], [say("Done.")]]) as api:
    api.inject(Refuse(529), Play(fault="close"))  # The next two requests; then the script goes on.
    held = api.hold(turn=1)                       # held.reached.wait(), then held.release()
"""

import json
import threading
from collections import deque
from dataclasses import dataclass, field

from forge_tui.providers.scripted import call, say, think, turn_of
from tests.support import anthropic_api_rules
from tests.support.loopback import Handler, Loopback

__all__ = ["KEY", "Hold", "MockApi", "Play", "Refuse", "call", "say", "think"]

KEY = "sk-ant-dummy-key-for-tests"
PATIENCE = 60


@dataclass
class Refuse:
    status: int
    type: str = "api_error"
    message: str = "Something went wrong"
    code: str | None = None
    headers: dict = field(default_factory=dict)

    def body(self):
        details = {"details": {"error_code": self.code}} if self.code else {}
        return {"type": "error", "error": {"type": self.type, "message": self.message, **details}}


class Hold:
    """A reply that has streamed its blocks, and sends only pings until it is released."""

    def __init__(self):
        self.reached = threading.Event()
        self.released = threading.Event()
        self.release = self.released.set


@dataclass
class Play:
    """One reply. A fault comes after its blocks: `close` (cleanly), `drop`, `silence`, or a Refuse as an event."""

    blocks: list | None = None  # None: the script's. A call's `input` may be a string, which is sent as it is.
    stop_reason: str | None = None
    usage: dict = field(default_factory=dict)
    fault: str | Refuse | None = None
    hold: Hold | None = None


class MockApi(Loopback):
    """`requests` has every body received, and `violations` every rule that one of them broke."""

    def __init__(self, replies=(), *, usage=None, chunked=True, pace=0):
        super().__init__(_Handler)
        self.replies = list(replies)
        self.usage = {"input_tokens": 1000, "output_tokens": 50, **(usage or {})}
        self.chunked = chunked
        self.pace = pace  # Seconds between two events of a reply.
        self.requests, self.violations, self.connections = [], [], 0
        self.closing = threading.Event()
        self._injected, self._holds, self._paused = deque(), {}, False
        self.url = self.origin
        self.env = {"ANTHROPIC_BASE_URL": self.url, "ANTHROPIC_API_KEY": KEY}

    def __exit__(self, *_):
        self.closing.set()
        super().__exit__()

    def inject(self, *answers):
        """Each `Play` or `Refuse` answers one of the next requests."""
        self._injected += answers

    def hold(self, turn):
        """Holds the script's reply number `turn` (from 0), the first time that it is played."""
        return self._holds.setdefault(turn, Hold())

    def answer(self, request, authorization):
        self.requests.append(request)
        if authorization != f"Bearer {KEY}":
            return Refuse(401, "authentication_error", f"invalid key: {authorization}")
        if complaint := next(anthropic_api_rules.complaints(request, paused=self._paused), None):
            self.violations.append(complaint)
            return Refuse(400, "invalid_request_error", complaint)
        turn = turn_of(request["messages"])
        answer = self._injected.popleft() if self._injected else Play(hold=self._holds.pop(turn, None))
        if isinstance(answer, Refuse):
            return answer
        if answer.blocks is None and turn >= len(self.replies):
            return Refuse(400, "invalid_request_error", f"The script has no reply number {turn}")
        self._paused = answer.stop_reason == "pause_turn"
        blocks = self.replies[turn] if answer.blocks is None else answer.blocks
        called = any(block["type"] == "tool_use" for block in blocks)
        stop_reason = answer.stop_reason or ("tool_use" if called else "end_turn")
        return Play(blocks, stop_reason, self.usage | answer.usage, answer.fault, answer.hold)


def event(kind, **fields):
    return f"event: {kind}\ndata: {json.dumps({'type': kind, **fields}, ensure_ascii=False)}\n\n".encode()


def opening_events(play, request, number):
    usage = play.usage | {"output_tokens": 1}
    yield event("message_start", message={"id": f"msg_{number}", "role": "assistant", "content": [], "usage": usage})
    for index, block in enumerate(play.blocks):
        kind, text, delta = block["type"], "", None
        if kind == "tool_use":
            text = block["input"] if isinstance(block["input"], str) else json.dumps(block["input"])
            block = {"id": f"toolu_{number}_{index}", **block, "input": {}}
            delta = ("input_json_delta", "partial_json")
        elif kind in ("text", "thinking"):
            text, block, delta = block[kind], {"type": kind, kind: ""}, (f"{kind}_delta", kind)
        yield event("content_block_start", index=index, content_block=block)
        for at in range(0, len(text), 20):
            yield event("content_block_delta", index=index, delta={"type": delta[0], delta[1]: text[at : at + 20]})
        if kind == "thinking":
            signature = anthropic_api_rules.signature(request, len(request["messages"]), text)
            yield event("content_block_delta", index=index, delta={"type": "signature_delta", "signature": signature})
        yield event("content_block_stop", index=index)


def closing_events(play):
    yield event("message_delta", delta={"stop_reason": play.stop_reason}, usage=play.usage)
    yield event("message_stop")


class _Handler(Handler):
    def handle(self):
        self.api = self.server
        self.api.connections += 1
        self.protocol_version = "HTTP/1.1" if self.api.chunked else "HTTP/1.0"
        super().handle()

    def do_POST(self):
        request = json.loads(self.read_body())
        if self.path != "/v1/messages" or not request.get("stream"):
            return self.send_error(404)
        answer = self.api.answer(request, self.headers["authorization"])
        if isinstance(answer, Play):
            return self._play(answer, request)
        headers = {"content-type": "application/json", **answer.headers}
        return self.reply(answer.status, headers, json.dumps(answer.body()).encode())

    def _send(self, *frames):
        self.wfile.write(b"".join(b"%x\r\n%s\r\n" % (len(f), f) if self.api.chunked else f for f in frames))

    def _play(self, play, request):
        framing = {"transfer-encoding": "chunked"} if self.api.chunked else {}
        self.begin(200, {"content-type": "text/event-stream", **framing})
        events = opening_events(play, request, len(self.api.requests))
        for frames in zip(events) if self.api.pace else [events]:
            self._send(*frames)
            self.api.closing.wait(self.api.pace)
        if play.hold:
            play.hold.reached.set()
            while not play.hold.released.wait(0.02) and not self.api.closing.is_set():
                self._send(event("ping"))
        match play.fault:
            case None:
                self._send(*closing_events(play), b"")
            case Refuse():
                self._send(event("error", error=play.fault.body()["error"]), b"")
            case "close":
                self._send(b"")
            case "drop":
                self.close_connection = True
            case "silence":
                self.api.closing.wait(PATIENCE)
