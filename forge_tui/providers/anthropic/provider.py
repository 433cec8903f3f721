"""Claude over the Messages API. Importing this imports the SDK, which takes about a second.

The SDK finds the credentials, sets the headers and sends. The body and the event stream are handled here, because the
SDK walks the whole history again for each request and validates each event.
"""

from typing import NamedTuple

import anthropic
import httpx2
import msgspec

from forge_tui.base.errors import ForgeError, Pause
from forge_tui.base.text import one_line
from forge_tui.journal.events import Usage
from forge_tui.providers import ModelRequest, Provider, TransientModelError
from forge_tui.providers.anthropic.request import request_body
from forge_tui.providers.anthropic.stream import MessagesStreamReader
from forge_tui.providers.api_errors import CONNECT_SECONDS, CONNECTION_LIMITS, ApiEndpoint
from forge_tui.providers.billing import is_open_model_here
from forge_tui.providers.prices import request_cost
from forge_tui.providers.reply import StreamingReply
from forge_tui.providers.sse import StreamError
from forge_tui.providers.table import ANTHROPIC

_Client = anthropic.AsyncAnthropic | anthropic.AsyncAnthropicBedrockMantle | anthropic.AsyncAnthropicVertex


class _Cloud(NamedTuple):
    client: type[_Client]
    prices: str
    credentials: str
    address: str


_PLATFORMS = {
    ANTHROPIC: _Cloud(anthropic.AsyncAnthropic, "anthropic", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"),
    "bedrock": _Cloud(anthropic.AsyncAnthropicBedrockMantle, "aws", "your AWS credentials", "AWS_REGION"),
    "vertex": _Cloud(anthropic.AsyncAnthropicVertex, "google", "your Google credentials", "CLOUD_ML_REGION"),
    "foundry": _Cloud(
        anthropic.AsyncAnthropicFoundry, "anthropic", "ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_FOUNDRY_RESOURCE"
    ),
}
_CHECK_URL = "Set ANTHROPIC_BASE_URL to an address such as https://api.anthropic.com, or unset it."


def connect() -> Provider:
    """Blocks briefly, and sends nothing."""
    try:
        http = anthropic.DefaultAsyncHttpxClient(limits=CONNECTION_LIMITS)
        client = anthropic.AsyncAnthropic(max_retries=0, http_client=http)
    except anthropic.AnthropicError as error:
        raise ForgeError(f"The Anthropic profile cannot be used: {error}", "Set ANTHROPIC_API_KEY instead.") from error
    except (httpx2.InvalidURL, ValueError, ImportError) as error:  # ImportError: a SOCKS proxy needs another package.
        raise ForgeError("The API's address, or a proxy variable, cannot be used.", _CHECK_URL) from error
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
    """Bedrock, Vertex or Foundry, set up by the SDK's own variables."""
    try:
        client = _PLATFORMS[provider].client(
            max_retries=0, http_client=anthropic.DefaultAsyncHttpxClient(limits=CONNECTION_LIMITS)
        )
    except (anthropic.AnthropicError, httpx2.InvalidURL, ValueError, ImportError) as error:
        raise ForgeError(
            f"{provider.title()} is not set up: {one_line(str(error), 400)}", "See docs/models.md."
        ) from None
    return AnthropicProvider(client, provider)


class AnthropicProvider:
    def __init__(self, client: _Client, provider: str = ANTHROPIC) -> None:
        self._client, self._provider, self._platform = client, provider, _PLATFORMS[provider]
        host, key = client.base_url.netloc.decode(), getattr(client, "api_key", "") or ""
        self._endpoint = ApiEndpoint(host, key, self._platform.credentials, self._platform.address)

    def candidates(self, wanted: list[str]) -> list[str]:
        return wanted

    def cost(self, model: str, usage: Usage) -> float | None:
        listed = request_cost(self._platform.prices, model.removeprefix(f"{self._provider}/"), usage)
        return 0 if listed is None and is_open_model_here(model, str(self._client.base_url)) else listed

    async def close(self) -> None:
        await self._client.close()

    async def stream(self, request: ModelRequest, reply: StreamingReply) -> None:
        # No error is chained: the SDK's may quote the key.
        try:
            await self._exchange(request, reply)
        except anthropic.APIStatusError as error:
            self._endpoint.has_answered = True
            raise self._refusal(error, request) from None
        except (anthropic.APITimeoutError, httpx2.TimeoutException) as error:
            if isinstance(error.__cause__, httpx2.ConnectTimeout):
                raise self._endpoint.unreachable("it did not answer") from None
            raise TransientModelError(f"The model was silent for {request.stall_seconds:g} s.") from None
        except (anthropic.APIConnectionError, httpx2.RequestError) as error:
            if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ProxyError):
                raise self._endpoint.unreachable(str(error.__cause__)) from None
            raise TransientModelError("The connection to the model was lost.") from None
        except ForgeError:
            raise
        except Exception as error:
            # A cloud's own library finds its credentials, and has errors of its own.
            if self._provider == ANTHROPIC and not isinstance(error, anthropic.AnthropicError):
                raise
            message = f"The {self._provider.title()} credentials cannot be used: {self._endpoint.quoted(str(error))}"
            next_step = f"Log in again or set {self._platform.credentials}, then resume."
            raise Pause("environment", message, next_step) from None

    async def _exchange(self, request: ModelRequest, reply: StreamingReply) -> None:
        body = request_body(request, automatic_cache=self._provider in (ANTHROPIC, "foundry"))
        is_rewritten = self._provider == "vertex"  # The SDK moves the model from the body to the path.
        response: object = await self._client.post(
            "/v1/messages",
            cast_to=httpx2.Response,
            body=body if is_rewritten else None,
            content=None if is_rewritten else msgspec.json.encode(body),
            options={"timeout": httpx2.Timeout(request.stall_seconds, connect=CONNECT_SECONDS)},
            stream=True,
            stream_cls=anthropic.AsyncStream[object],
        )
        assert isinstance(response, httpx2.Response)
        self._endpoint.has_answered = True
        try:
            if "html" in response.headers.get("content-type", ""):
                raise self._endpoint.web_page()
            await MessagesStreamReader(reply).read(response.aiter_bytes())
        except StreamError as event:
            raise anthropic.APIStatusError("", response=response, body=event.body) from None
        finally:
            await response.aclose()

    def _refusal(self, error: anthropic.APIStatusError, request: ModelRequest) -> ForgeError:
        said, code = str(error.api_message or error.response.reason_phrase), error.error_code or ""
        retry_after = error.response.headers.get("retry-after", "")
        return self._endpoint.explain(error.status_code, str(error.type), code, said, retry_after, request.model)
