"""OpenAI over Responses, and other servers over Chat Completions. Importing this imports the SDK, which is slow."""

from collections.abc import Callable, Mapping, Set
from typing import Any, NamedTuple, cast

import httpx2
import msgspec
import openai

from forge_tui.base.errors import ForgeError
from forge_tui.base.http import http_client
from forge_tui.journal.events import Json, Usage
from forge_tui.providers import HistoryRefused, ModelRequest
from forge_tui.providers.api.errors import ApiEndpoint, ApiRefusal
from forge_tui.providers.api.provider import ApiProvider, estimated_input, request_timeout
from forge_tui.providers.billing import is_self_hosted
from forge_tui.providers.model_ref import ModelRef
from forge_tui.providers.openai.chat_request import CHAT_OPTIONAL_FIELDS, chat_body
from forge_tui.providers.openai.chat_stream import ChatReader
from forge_tui.providers.openai.reader import OpenAIReader
from forge_tui.providers.openai.responses_request import RESPONSES_OPTIONAL_FIELDS, responses_body
from forge_tui.providers.openai.responses_stream import ResponsesReader
from forge_tui.providers.openai.server_info import ServerInfo
from forge_tui.providers.prices import listed_context_window, request_cost
from forge_tui.providers.readiness import api_key_of
from forge_tui.providers.reply import StreamingReply
from forge_tui.providers.table import OPENAI, WireProtocol

_FULL = 0.85  # Of the context. The rest is for the reply.
# A model on this machine reads a long prompt in silence, and Ollama holds a call back until it is whole.
_LOCAL_STALL_SECONDS = 900
_COMMON_HEADERS = ("accept", "content-type", "user-agent")


class _Protocol(NamedTuple):
    path: str
    body: Callable[[ModelRequest, str, Set[str]], Json]
    optional_fields: Mapping[str, str]
    reader: Callable[[ModelRequest, StreamingReply, str], OpenAIReader]


_PROTOCOLS = {
    WireProtocol.RESPONSES: _Protocol("/responses", responses_body, RESPONSES_OPTIONAL_FIELDS, ResponsesReader),
    WireProtocol.CHAT_COMPLETIONS: _Protocol("/chat/completions", chat_body, CHAT_OPTIONAL_FIELDS, ChatReader),
}


class OpenAIProvider(ApiProvider):
    """Serves the models of the provider and address that `server` names."""

    def __init__(self, server: ModelRef) -> None:
        key, name = api_key_of(server), server.provider
        address_setting = "OPENAI_BASE_URL" if name == OPENAI else f"`endpoints.{name}`"
        try:
            url = httpx2.URL(server.url)
        except httpx2.InvalidURL as error:
            raise ForgeError(f"The address of {name} cannot be used.", f"Correct {address_setting}.") from error
        super().__init__(ApiEndpoint(url, key, server.spec.key, address_setting))
        self._server, self._protocol = server, _PROTOCOLS[server.spec.protocol]
        self._optional_fields = self._protocol.optional_fields
        http = http_client()
        # Without a key of ours, the SDK would send OPENAI_API_KEY to any server.
        self._client = openai.AsyncOpenAI(api_key=key or "unused", base_url=url, max_retries=0, http_client=http)
        authorization = {"Authorization": f"Bearer {key}"} if key else {}
        self._headers = {} if name == OPENAI else self._omitted_headers() | authorization
        self._info = ServerInfo(http, server, authorization)

    def _omitted_headers(self) -> dict[str, Any]:
        """Returns the headers to leave out for another server, since the SDK fills them from OpenAI's variables."""
        names = [*self._client.default_headers, "Authorization"]
        return {name: openai.omit for name in names if name.lower() not in _COMMON_HEADERS}

    def cost(self, model: str, usage: Usage) -> float | None:
        model_ref = self._server._replace(model=model.removeprefix(f"{self._server.provider}/"))
        listed = request_cost(model_ref.provider, model_ref.model, usage) if model_ref.spec.is_paid else None
        return 0 if listed is None and is_self_hosted(model_ref) else listed

    async def close(self) -> None:
        await self._client.close()

    async def stream(self, request: ModelRequest, reply: StreamingReply) -> None:
        if not self._server.vendor:
            request = request._replace(stall_seconds=max(request.stall_seconds, _LOCAL_STALL_SECONDS))
        await super().stream(request, reply)

    async def _context_window(self, model: str) -> int | None:
        reported = None if self._server.provider == OPENAI else await self._info.context_window(model)
        return reported or listed_context_window(self._server.provider if self._server.spec.is_paid else None, model)

    def _body(self, request: ModelRequest, without: Set[str]) -> Json:
        return self._protocol.body(request, self._origin(request), without)

    def _origin(self, request: ModelRequest) -> str:
        return f"{self._server.provider}/{request.model}"

    async def _send(self, body: Json, request: ModelRequest, reply: StreamingReply) -> None:
        window = reply.context_window
        if (
            window and not self._server.spec.is_paid and estimated_input(request) > window * _FULL
        ):  # Ollama would cut it.
            raise HistoryRefused(f"The conversation does not fit the model's context of {window:,} tokens.")
        try:
            events = await self._client.post(
                self._protocol.path,
                cast_to=object,
                content=msgspec.json.encode(body),
                options={"timeout": request_timeout(request), "headers": self._headers},
                stream=True,
                stream_cls=openai.AsyncStream[object],
            )
            await self._accept(events.response)
            reader = self._protocol.reader(request, reply, self._origin(request))
            await reader.read(events.response, cast(openai.AsyncStream[Json], events))
        except openai.APIStatusError as error:
            raise ApiRefusal.of_response(error.response) from None
        except openai.APIConnectionError as error:
            raise self._endpoint.connection_error(error.__cause__ or error, request.stall_seconds) from None
        except openai.APIError as error:
            raise ApiRefusal.in_stream(error.body) from None
