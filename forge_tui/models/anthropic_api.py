"""Claude over the Messages API. Importing this imports the SDK, which takes about a second.

The SDK finds the credentials, sets the headers and sends. The body and the event stream are handled here, because the
SDK walks the whole history again for each request and validates each event.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress

import anthropic
import httpx2

from forge_tui.base.errors import ForgeError, Pause
from forge_tui.base.text import one_line
from forge_tui.models import Model, Request, Transient
from forge_tui.models.anthropic_errors import CHECK_ENDPOINT, explain
from forge_tui.models.anthropic_request import encode_request
from forge_tui.models.anthropic_stream import ErrorEvent, StreamReader
from forge_tui.models.prices import price
from forge_tui.models.reply import Reply
from forge_tui.runs.events import Usage

_CONNECT_SECONDS = 10
_KEEP_ALIVE_SECONDS = 120  # The default of 5 would cost a new TLS handshake after most test runs.
_LAST_BYTES_SECONDS = 0.25
_CHECK_URL = "Set ANTHROPIC_BASE_URL to an address such as https://api.anthropic.com, or unset it."


def connect() -> Model:
    """Blocks briefly, and sends nothing."""
    try:
        http = anthropic.DefaultAsyncHttpxClient(limits=httpx2.Limits(keepalive_expiry=_KEEP_ALIVE_SECONDS))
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
    price("anthropic", "", Usage())  # Loads the table now, and not between two steps.
    return AnthropicModel(client)


class AnthropicModel:
    def __init__(self, client: anthropic.AsyncAnthropic) -> None:
        self._client = client
        self._host = client.base_url.netloc.decode()
        self._has_connected = False

    def candidates(self, wanted: list[str]) -> list[str]:
        return wanted

    def cost(self, model: str, usage: Usage) -> float | None:
        return price("anthropic", model, usage)

    async def close(self) -> None:
        await self._client.close()

    async def stream(self, request: Request, reply: Reply) -> None:
        # No error is chained: the SDK's may quote the key.
        try:
            await self._exchange(request, reply)
        except anthropic.APIStatusError as error:
            self._has_connected = True
            raise self._refusal(error, request) from None
        except (anthropic.APITimeoutError, httpx2.TimeoutException) as error:
            if isinstance(error.__cause__, httpx2.ConnectTimeout):
                raise self._unreachable("it did not answer") from None
            raise Transient(f"The model was silent for {request.stall_seconds:g} s.") from None
        except (anthropic.APIConnectionError, httpx2.RequestError) as error:
            if isinstance(error.__cause__, httpx2.ConnectError | httpx2.ProxyError):
                raise self._unreachable(str(error.__cause__)) from None
            raise Transient("The connection to the model was lost.") from None
        except anthropic.AnthropicError as error:
            message = f"The Anthropic credentials cannot be used: {self._quoted(str(error))}"
            raise Pause("environment", message, "Log in again or set ANTHROPIC_API_KEY, then resume.") from None

    async def _exchange(self, request: Request, reply: Reply) -> None:
        response: object = await self._client.post(
            "/v1/messages",
            cast_to=httpx2.Response,
            content=encode_request(request),
            options={"timeout": httpx2.Timeout(request.stall_seconds, connect=_CONNECT_SECONDS)},
            stream=True,
            stream_cls=anthropic.AsyncStream[object],
        )
        assert isinstance(response, httpx2.Response)
        self._has_connected = True
        try:
            if "html" in response.headers.get("content-type", ""):
                raise Pause("environment", f"{self._host} answered with a web page, not as a model.", CHECK_ENDPOINT)
            await _read(response.aiter_bytes(), reply)
        except ErrorEvent as event:
            raise anthropic.APIStatusError("", response=response, body=event.body) from None
        finally:
            await response.aclose()

    def _refusal(self, error: anthropic.APIStatusError, request: Request) -> ForgeError:
        said = self._quoted(str(error.api_message or error.response.reason_phrase))
        retry_after = error.response.headers.get("retry-after", "")
        return explain(error.status_code, str(error.type), error.error_code or "", said, retry_after, request.model)

    def _unreachable(self, why: str) -> ForgeError:
        """An address that has never answered is more likely wrong than busy, so nobody is kept waiting for it."""
        message = f"{self._host} cannot be reached: {self._quoted(why)}"
        return Transient(message) if self._has_connected else Pause("environment", message, CHECK_ENDPOINT)

    def _quoted(self, text: str) -> str:
        """Another program's words as one sentence. Gateways echo the key in theirs."""
        key = self._client.api_key
        return one_line(text.replace(key, "[key]") if key else text, 400).rstrip(".") + "."


async def _read(chunks: AsyncIterator[bytes], reply: Reply) -> None:
    reader = StreamReader(reply)
    async for chunk in chunks:
        reader.feed(chunk)
        if reply.stop_reason:
            break
    else:
        raise Transient("The model's reply ended early.")
    # Only a response that was read to its end leaves the connection open for the next request.
    with suppress(TimeoutError, anthropic.APIError, httpx2.RequestError):
        async with asyncio.timeout(_LAST_BYTES_SECONDS):
            async for _ in chunks:
                pass
