"""Claude over the Messages API. Importing this imports the SDK, which takes about a second.

The SDK finds the credentials, signs and sends. Its typed calls are not used: they double the cost of a request with a
long history, and nearly treble that of each event.

No redirect is followed, since `x-api-key` and the conversation would go along to any host.
"""

from collections.abc import Set
from typing import NamedTuple

import anthropic
import httpx2
import msgspec

from forge_tui.base.errors import ForgeError, Pause
from forge_tui.base.http import http_client
from forge_tui.base.text import one_line
from forge_tui.journal.events import Json, Usage
from forge_tui.providers import ModelRequest, Provider
from forge_tui.providers.anthropic.request import MESSAGES_OPTIONAL_FIELDS, TOP_LEVEL_CACHE, request_body
from forge_tui.providers.anthropic.stream import MessagesReader, event_data
from forge_tui.providers.api.errors import ApiEndpoint, ApiRefusal
from forge_tui.providers.api.provider import ApiProvider, request_timeout
from forge_tui.providers.billing import is_open_model_here
from forge_tui.providers.prices import listed_context_window, request_cost
from forge_tui.providers.reply import StreamingReply
from forge_tui.providers.table import ANTHROPIC

_Client = anthropic.AsyncAnthropic | anthropic.AsyncAnthropicBedrockMantle | anthropic.AsyncAnthropicVertex


class _Platform(NamedTuple):
    """Where Claude is served: the SDK's client, the name of its price list, and the settings that advice names."""

    client: type[_Client]
    prices: str
    credentials: str
    address: str


_PLATFORMS = {
    ANTHROPIC: _Platform(anthropic.AsyncAnthropic, "anthropic", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"),
    "bedrock": _Platform(anthropic.AsyncAnthropicBedrockMantle, "aws", "your AWS credentials", "AWS_REGION"),
    "vertex": _Platform(anthropic.AsyncAnthropicVertex, "google", "your Google credentials", "CLOUD_ML_REGION"),
    "foundry": _Platform(
        anthropic.AsyncAnthropicFoundry, "anthropic", "ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_FOUNDRY_RESOURCE"
    ),
}
_CHECK_URL = "Set ANTHROPIC_BASE_URL to an address such as https://api.anthropic.com, or unset it."


def connect() -> Provider:
    """Returns the provider for Anthropic's own API, or a gateway. Reads files, and sends nothing."""
    try:
        client = anthropic.AsyncAnthropic(max_retries=0, http_client=http_client())
    except anthropic.AnthropicError as error:
        raise ForgeError(f"The Anthropic profile cannot be used: {error}", "Set ANTHROPIC_API_KEY instead.") from error
    except (httpx2.InvalidURL, ValueError) as error:
        raise ForgeError("The API's address cannot be used.", _CHECK_URL) from error
    if client.base_url.scheme not in ("http", "https") or not client.base_url.host:
        raise ForgeError("ANTHROPIC_BASE_URL is not an http or https address.", _CHECK_URL)
    # A pasted key often brings a space or a line end with it.
    key = client.api_key = (client.api_key or client.auth_token or "").strip() or None
    if not key and not client.credentials:
        raise ForgeError("No API key was found.", "Set ANTHROPIC_API_KEY. To look around without one: forge-tui demo")
    if key and not (key.isascii() and key.isprintable()):
        raise ForgeError("The API key holds characters that no key has.", "Copy it into ANTHROPIC_API_KEY again.")
    request_cost("anthropic", "", Usage())  # Loads the table now, and not between two steps.
    return AnthropicProvider(client)


def connect_cloud(provider: str) -> Provider:
    """Returns the provider for Bedrock, Vertex or Foundry, which the SDK's own variables set up."""
    try:
        client = _PLATFORMS[provider].client(max_retries=0, http_client=http_client())
    except (anthropic.AnthropicError, httpx2.InvalidURL, ValueError, ImportError) as error:
        raise ForgeError(
            f"{provider.title()} is not set up: {one_line(str(error), 400)}", "See docs/models.md."
        ) from None
    return AnthropicProvider(client, provider)


class AnthropicProvider(ApiProvider):
    """Serves Claude, or whatever a gateway offers, over the Messages API."""

    _optional_fields = MESSAGES_OPTIONAL_FIELDS

    def __init__(self, client: _Client, name: str = ANTHROPIC) -> None:
        platform, key = _PLATFORMS[name], getattr(client, "api_key", "") or ""
        super().__init__(ApiEndpoint(client.base_url, key, platform.credentials, platform.address))
        self._client, self._name, self._platform = client, name, platform

    def cost(self, model: str, usage: Usage) -> float | None:
        listed = request_cost(self._platform.prices, model.removeprefix(f"{self._name}/"), usage)
        return 0 if listed is None and is_open_model_here(model, str(self._client.base_url)) else listed

    async def close(self) -> None:
        await self._client.close()

    async def _context_window(self, model: str) -> int | None:
        return listed_context_window(self._platform.prices, model)

    def _body(self, request: ModelRequest, without: Set[str]) -> Json:
        if self._name in ("bedrock", "vertex"):
            without = without | {TOP_LEVEL_CACHE}
        return request_body(request, without)

    async def _send(self, body: Json, request: ModelRequest, reply: StreamingReply) -> None:
        try:
            response = await self._post(body, request)
            await self._accept(response)
            await MessagesReader(reply).read(response, event_data(response))
        except anthropic.APIStatusError as error:
            raise ApiRefusal.of_response(error.response) from None
        except anthropic.APIConnectionError as error:
            raise self._endpoint.connection_error(error.__cause__ or error, request.stall_seconds) from None

    async def _post(self, body: Json, request: ModelRequest) -> httpx2.Response:
        is_rewritten = self._name == "vertex"  # The SDK moves the model from the body to the path.
        try:
            response: object = await self._client.post(
                "/v1/messages",
                cast_to=httpx2.Response,
                body=dict(body) if is_rewritten else None,
                content=None if is_rewritten else msgspec.json.encode(body),
                options={"timeout": request_timeout(request)},
                stream=True,
                stream_cls=anthropic.AsyncStream[object],
            )
        except (anthropic.APIStatusError, anthropic.APIConnectionError):
            raise
        except Exception as error:
            # A cloud's own library finds its credentials, and has errors of its own.
            if self._name == ANTHROPIC and not isinstance(error, anthropic.AnthropicError):
                raise
            message = f"The {self._name.title()} credentials cannot be used: {self._endpoint.quoted(str(error))}"
            next_step = f"Log in again or set {self._platform.credentials}, then resume."
            raise Pause("environment", message, next_step) from None
        assert isinstance(response, httpx2.Response)
        return response
