"""One site's REST API: its pages, its rate limits and its errors."""

import asyncio
import time
from collections.abc import AsyncIterator, Mapping
from typing import TypeVar

import httpx2
import msgspec

from forge_tui import __version__
from forge_tui.base.errors import ForgeError
from forge_tui.base.http import connection_advice, http_client
from forge_tui.base.text import one_line
from forge_tui.hosts.login import HostLogin

T = TypeVar("T")
RETRY_SECONDS = (0.5, 2.0)
_LONGEST_WAIT = 20
_MOST_PAGES = 50
_MOST_REDIRECTS = 3


class HostError(ForgeError):
    """A failed request to a host. `status` is 0 where there was no usable answer."""

    def __init__(self, message: str, next_step: str = "", status: int = 0) -> None:
        super().__init__(message, next_step)
        self.status = status


class HostApi:
    """A client for one host's REST API."""

    def __init__(self, login: HostLogin, root: str) -> None:
        self._login, self._root = login, httpx2.URL(root)
        headers = {"User-Agent": f"forge-tui/{__version__}", "Authorization": f"Bearer {login.token}"}
        self._http = http_client(headers=headers, timeout=30)

    async def close(self) -> None:
        await self._http.aclose()

    async def get(self, path: str, kind: type[T]) -> T:
        return await self.send("GET", path, kind, None)

    async def send(self, method: str, path: str, kind: type[T], body: Mapping[str, object] | None) -> T:
        return self._decoded(await self._request(method, httpx2.URL(f"{self._root}{path}"), body), kind)

    async def each(self, path: str, kind: type[T], **query: str) -> AsyncIterator[T]:
        """Yields the items of a list, and fetches each page only when it is needed."""
        size = "limit" if self._login.kind == "gitea" else "per_page"
        url = httpx2.URL(f"{self._root}{path}", params={**query, size: "100"})
        for _ in range(_MOST_PAGES):
            response = await self._request("GET", url, None)
            for item in self._decoded(response, list[kind]):  # type: ignore[valid-type]
                yield item
            if "next" not in response.links:
                return
            # Behind a proxy a site names itself wrongly, so only the query is taken from it.
            url = url.copy_with(query=httpx2.URL(response.links["next"]["url"]).query)

    async def _request(self, method: str, url: httpx2.URL, body: Mapping[str, object] | None) -> httpx2.Response:
        """Sends a request, and again after a passing failure. A POST that may have arrived is not sent again."""
        waits = iter(RETRY_SECONDS)
        while True:
            wait = next(waits, None)
            try:
                response = await self._exchange(method, url, body)
            except httpx2.RequestError as error:
                if wait is None or method == "POST":
                    reason = one_line(self._login.hide(str(error))) or type(error).__name__
                    advice = connection_advice(error, str(url), "the remote's address")
                    raise HostError(f"{url.host} did not answer: {reason}", f"{advice}.") from None
            else:
                if response.is_success:
                    return response
                limit = _rate_limit(response)
                may_repeat = response.is_server_error and method != "POST"
                is_passing = may_repeat if limit is None else limit <= _LONGEST_WAIT
                if wait is None or not is_passing:
                    raise self._refusal(response, limit)
                wait = max(wait, limit or 0)
            await asyncio.sleep(wait)

    async def _exchange(self, method: str, url: httpx2.URL, body: Mapping[str, object] | None) -> httpx2.Response:
        """Sends a request and follows a renamed repository's redirects. The token follows only within the site."""
        for _ in range(_MOST_REDIRECTS):
            response = await self._http.request(method, url, json=body)
            moved = response.next_request
            if not moved or (moved.url.scheme, moved.url.netloc) != (self._root.scheme, self._root.netloc):
                break
            url = moved.url
        return response

    def _decoded(self, response: httpx2.Response, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(response.content, type=kind)
        except msgspec.DecodeError as error:
            message = f"{self._root} did not answer as {self._login.kind} does: {error}."
            raise HostError(message, "Check that the token's variable is the one for this kind of site.") from None

    def _refusal(self, response: httpx2.Response, limit: float | None) -> HostError:
        host, status = self._root.host, response.status_code
        if limit is not None:
            return HostError(f"{host}'s rate limit is reached.", f"Wait {limit // 60 + 1:.0f} min.")
        advice = {
            401: "The token is wrong or has expired: renew it.",
            403: f"Give the token the right to write code and pull requests in {self._login.project}.",
            404: f"Check the address, and that the token can see {self._login.project}.",
        }
        said = one_line(self._login.hide(response.text), 300)
        return HostError(f"{host} answered {status}: {said}", advice.get(status, ""), status)


def _rate_limit(response: httpx2.Response) -> float | None:
    """Returns the seconds to wait, if a rate limit is why it was refused. GitHub says so with a 403 too."""
    headers = response.headers
    after, is_spent = headers.get("retry-after", ""), headers.get("x-ratelimit-remaining") == "0"
    is_named = response.status_code == 403 and (after or is_spent or "rate limit" in response.text.lower())
    if response.status_code != 429 and not is_named:
        return None
    if after.isdecimal():
        return float(after)
    reset = headers.get("x-ratelimit-reset" if is_spent else "ratelimit-reset", "")
    return max(0, float(reset) - time.time()) if reset.isdecimal() else 60
