"""OpenAI itself over Responses, and any other server over Chat Completions. Both are plain HTTP, with no SDK."""

from contextlib import suppress

import httpx2
import msgspec

from forge_tui.base.errors import ForgeError
from forge_tui.journal.events import Json, Usage
from forge_tui.providers import HistoryRefused, ModelRequest, Provider, TransientModelError
from forge_tui.providers.api_errors import CONNECT_SECONDS, CONNECTION_LIMITS, ApiEndpoint
from forge_tui.providers.billing import is_self_hosted
from forge_tui.providers.model_ref import ModelRef
from forge_tui.providers.openai.chat_completions import ChatCompletionsExchange
from forge_tui.providers.openai.exchange import OpenAIExchange
from forge_tui.providers.openai.responses import ResponsesExchange
from forge_tui.providers.openai.server_info import fetch_context_window
from forge_tui.providers.prices import request_cost
from forge_tui.providers.readiness import api_key_of
from forge_tui.providers.reply import CHARACTERS_PER_TOKEN, StreamingReply
from forge_tui.providers.sse import StreamError
from forge_tui.providers.table import OPENAI

_FULL = 0.85  # Of the context. The rest is for the reply.
_IMAGE_TOKENS = 1500
# A model on this machine reads a long prompt in silence, and Ollama holds a call back until it is whole.
_LOCAL_STALL_SECONDS = 900


class OpenAIProvider(Provider):
    def __init__(self, model_ref: ModelRef) -> None:
        key = api_key_of(model_ref)
        self._model_ref = model_ref
        try:
            self._http = httpx2.AsyncClient(
                headers={"authorization": f"Bearer {key}"} if key else {}, limits=CONNECTION_LIMITS
            )
            host = httpx2.URL(model_ref.url).netloc.decode()
        except (httpx2.InvalidURL, ValueError, ImportError) as error:
            message = f"The address of {model_ref.provider}, or a proxy variable, cannot be used."
            raise ForgeError(message, "Correct it, then try again.") from error
        address = "OPENAI_BASE_URL" if model_ref.provider == OPENAI else f"`endpoints.{model_ref.provider}`"
        self._endpoint = ApiEndpoint(host, key, model_ref.spec.key, address)
        self._contexts: dict[str, int | None] = {}

    def cost(self, model: str, usage: Usage) -> float | None:
        model_ref = self._model_ref._replace(model=model.removeprefix(f"{self._model_ref.provider}/"))
        listed = request_cost(model_ref.provider, model_ref.model, usage) if model_ref.spec.is_paid else None
        return 0 if listed is None and is_self_hosted(model_ref) else listed

    async def close(self) -> None:
        await self._http.aclose()

    async def stream(self, request: ModelRequest, reply: StreamingReply) -> None:
        model_ref = self._model_ref
        protocol = ResponsesExchange if model_ref.provider == OPENAI else ChatCompletionsExchange
        exchange = protocol(request, reply, f"{model_ref.provider}/{request.model}")
        patience = request.stall_seconds if model_ref.vendor else max(request.stall_seconds, _LOCAL_STALL_SECONDS)
        try:
            if model_ref.provider != OPENAI:
                await self._check_fit(request)
            await self._send(exchange, patience)
        except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
            raise self._endpoint.unreachable(str(error) or "it did not answer") from None
        except httpx2.TimeoutException:
            raise TransientModelError(f"The model was silent for {patience:g} s.") from None
        except httpx2.RequestError:
            raise TransientModelError("The connection to the model was lost.") from None
        finally:
            if reply.size and not reply.stop_reason and not reply.usage.total:  # The count comes only at the end.
                reply.usage.input = _tokens_in(request)
        if not reply.usage.total:  # Not every server counts, and the cap goes by the count.
            reply.usage = Usage(input=_tokens_in(request), output=_tokens_of(reply.blocks))

    async def _check_fit(self, request: ModelRequest) -> None:
        if request.model not in self._contexts:
            self._contexts[request.model] = await fetch_context_window(self._http, self._model_ref.url, request.model)
        context = self._contexts[request.model]
        if context and _tokens_in(request) > context * _FULL:
            raise HistoryRefused(f"The conversation does not fit the model's context of {context:,} tokens.")

    async def _send(self, exchange: OpenAIExchange, patience: float) -> None:
        async with self._http.stream(
            "POST",
            self._model_ref.url + exchange.path,
            content=msgspec.json.encode(exchange.body()),
            headers={"content-type": "application/json"},
            timeout=httpx2.Timeout(patience, connect=CONNECT_SECONDS),
        ) as response:
            self._endpoint.has_answered = True
            if not response.is_success:
                raise self._refusal(response, _error_in(await response.aread()), exchange.request)
            if "html" in response.headers.get("content-type", ""):
                raise self._endpoint.web_page()
            try:
                await exchange.read(response.aiter_bytes())
            except StreamError as event:
                raise self._refusal(response, event.body["error"], exchange.request) from None

    def _refusal(self, response: httpx2.Response, error: Json, request: ModelRequest) -> ForgeError:
        said, code = str(error.get("message") or response.reason_phrase), error.get("code")
        status = code if response.is_success and isinstance(code, int) else response.status_code
        kind = "invalid_request_error" if code == "context_length_exceeded" else str(error.get("type"))
        retry_after = response.headers.get("retry-after", "")
        return self._endpoint.explain(status, kind, str(code or ""), said, retry_after, request.model)


def _error_in(body: bytes) -> Json:
    with suppress(msgspec.DecodeError):
        found = msgspec.json.decode(body, type=Json)
        error = found.get("error", found)
        return error if isinstance(error, dict) else {"message": error}
    return {}


def _tokens_in(request: ModelRequest) -> int:
    blocks = [block for message in request.messages for block in message["content"]]
    words = [block for block in blocks if block["type"] != "image"]
    return _tokens_of([request.system, request.tools, words]) + _IMAGE_TOKENS * (len(blocks) - len(words))


def _tokens_of(data: object) -> int:
    return len(msgspec.json.encode(data)) // CHARACTERS_PER_TOKEN
