"""What every provider over HTTP shares: one attempt at a reply, sent again without whatever the server refuses."""

import re
from abc import abstractmethod
from collections.abc import Mapping, Set

import httpx2
import msgspec

from forge_tui.base.text import one_line
from forge_tui.journal.events import Json
from forge_tui.providers import ModelRequest, Provider
from forge_tui.providers.api.errors import ApiEndpoint, ApiRefusal
from forge_tui.providers.api.model_limits import ModelLimits
from forge_tui.providers.api.text_calls import adopt_text_calls
from forge_tui.providers.reply import CHARACTERS_PER_TOKEN, StreamingReply

_CONNECT_SECONDS = 10
_IMAGE_TOKENS = 1500
_UNNAMED_FIELD = re.compile(
    r"extra (input|field)s|additional propert|(unknown|unrecogni[sz]ed) (field|param|key)", re.I
)
_NO_TOOL_PARSER = (
    "The server does not parse this model's tool calls, so they are read from its text. Its own parser is more "
    "reliable: see vLLM's --tool-call-parser, llama.cpp's --jinja, or the model's template in Ollama."
)


class ApiProvider(Provider):
    """A `Provider` that sends requests through an SDK. A subclass builds its protocol's body and sends it."""

    # What `_body` can leave out, least missed first, each with a pattern for the words by which servers name it.
    _optional_fields: Mapping[str, str]

    def __init__(self, endpoint: ApiEndpoint) -> None:
        self._endpoint = endpoint
        self._limits: dict[str, ModelLimits] = {}

    @abstractmethod
    async def _context_window(self, model: str) -> int | None:
        """Returns a model's context in tokens, if that is known. It is asked once for each model."""

    @abstractmethod
    def _body(self, request: ModelRequest, without: Set[str]) -> Json:
        """Returns a request's body, less the optional fields in `without`."""

    @abstractmethod
    async def _send(self, body: Json, request: ModelRequest, reply: StreamingReply) -> None:
        """Sends the body and fills the reply. Raises `ApiRefusal` for the server's errors."""

    async def stream(self, request: ModelRequest, reply: StreamingReply) -> None:
        # No error is chained: an SDK's may quote the key.
        try:
            if request.model not in self._limits:
                self._limits[request.model] = ModelLimits(await self._context_window(request.model))
            await self._send_until_accepted(request, reply, self._limits[request.model])
        except httpx2.RequestError as error:
            raise self._endpoint.connection_error(error, request.stall_seconds) from None
        finally:
            _estimate_missing_usage(request, reply)
        if adopt_text_calls(reply, request):
            reply.notices.append(_NO_TOOL_PARSER)

    async def _send_until_accepted(self, request: ModelRequest, reply: StreamingReply, limits: ModelLimits) -> None:
        while True:
            request = limits.apply(request)
            reply.context_window = limits.context_window
            body = self._body(request, limits.refused_fields)
            try:
                await self._send(body, request, reply)
            except ApiRefusal as refusal:
                self._endpoint.has_answered = True
                if reply.size or not self._adapt(refusal, body, request, reply):
                    raise self._endpoint.explain(refusal, request.model) from None
            else:
                return

    def _adapt(self, refusal: ApiRefusal, sent: Json, request: ModelRequest, reply: StreamingReply) -> bool:
        """Learns from a refusal. Returns whether the request will now differ, and so is worth sending again."""
        limits, host = self._limits[request.model], self._endpoint.host
        if refusal.status in (401, 402, 429):
            return False
        if refusal.may_be_about_images(request.model) and (labels := limits.refuse_latest_images(request.messages)):
            said = self._endpoint.quoted(refusal.said)
            reply.notices += [
                f"{one_line(label)} is left out, because {host} refused the request with it: {said}" for label in labels
            ]
            return True
        if refusal.status not in (400, 422):
            return False
        limits.learn_sizes(refusal, request)
        if self._body(limits.apply(request), limits.refused_fields) != sent:
            return True
        if refusal.is_too_long or refusal.is_about_earlier_thinking:
            return False
        if name := self._refused_field(refusal, sent, request):
            limits.refused_fields.add(name)
            reply.notices.append(f"{host} does not take `{name}`, so requests go without it.")
        return bool(name)

    def _refused_field(self, refusal: ApiRefusal, sent: Json, request: ModelRequest) -> str:
        """Returns an optional field that was sent and that the refusal names. Where it names none, any may be meant."""
        refused = self._limits[request.model].refused_fields
        suspects = [name for name, words in self._optional_fields.items() if refusal.mentions(re.compile(words, re.I))]
        if not suspects and refusal.mentions(_UNNAMED_FIELD):
            suspects = list(self._optional_fields)
        return next((name for name in suspects if self._body(request, refused | {name}) != sent), "")

    async def _accept(self, response: httpx2.Response) -> None:
        """Notes that the server answers. Raises Pause if it answered with a web page."""
        self._endpoint.has_answered = True
        if "html" in response.headers.get("content-type", ""):
            await response.aclose()
            raise self._endpoint.web_page_error()


def request_timeout(request: ModelRequest) -> httpx2.Timeout:
    return httpx2.Timeout(request.stall_seconds, connect=_CONNECT_SECONDS)


def estimated_input(request: ModelRequest) -> int:
    """Returns an estimate of a request's size."""
    blocks = [block for message in request.messages for block in message["content"]]
    words = [block for block in blocks if block["type"] != "image"]
    characters = len(msgspec.json.encode([request.system, request.tools, words]))
    return characters // CHARACTERS_PER_TOKEN + _IMAGE_TOKENS * (len(blocks) - len(words))


def _estimate_missing_usage(request: ModelRequest, reply: StreamingReply) -> None:
    """Fills in what the server has not counted, since the spend cap goes by it. Many count only at the end."""
    usage = reply.usage
    has_input = usage.input or usage.cache_read or usage.cache_write
    if (reply.size or reply.stop_reason) and not has_input:
        usage.input, usage.output = estimated_input(request), usage.output or reply.estimated_output
