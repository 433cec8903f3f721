"""The one HTTP set-up, for models, hosts and MCP servers: a client, and advice for when it cannot connect."""

import ssl
from typing import Any

import httpx2

from forge_tui.base.network import ProxySetting, add_named_certificates, is_loopback, proxy_for

# The default of 5 s would cost a TLS handshake after most test runs.
_LIMITS = httpx2.Limits(keepalive_expiry=120)
_PROXY_SCHEMES = ("http", "https", "socks5", "socks5h")


def http_client(*, direct: bool = False, **options: Any) -> httpx2.AsyncClient:
    """Returns a client that follows `base/network.py`, but uses no proxy if it is `direct`.

    The options are those of `httpx2.AsyncClient`.
    """
    return httpx2.AsyncClient(transport=_RoutingTransport(direct), **options)


def tls_context() -> ssl.SSLContext:
    """Returns a context that trusts the system's store and the certificates that the environment names."""
    context = httpx2.create_ssl_context(trust_env=False)
    add_named_certificates(context)
    return context


def connection_advice(error: BaseException, url: str, setting: str) -> str:
    """Returns what to do about a connection to `url` that failed. `setting` names where that address is set."""
    if is_certificate_error(error):
        if unreadable := add_named_certificates(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)):
            return f"Correct {unreadable[0]}, which names no PEM certificate that can be read"
        return "If you trust its issuer, add that certificate to the system's store or name its file in SSL_CERT_FILE"
    host = httpx2.URL(url).host
    if proxy := proxy_for(url):
        return f"Check the proxy in {proxy.variable}, or add {host} to NO_PROXY"
    if is_loopback(host):
        return f"Start the server, or correct {setting}"
    return f"Check your network, and {setting} if you set it"


def is_certificate_error(error: BaseException | None) -> bool:
    """Whether a certificate that could not be verified led to `error`."""
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None


class _RoutingTransport(httpx2.AsyncBaseTransport):
    """Sends each request directly or through its proxy. A proxy that no request needs is never looked at."""

    def __init__(self, direct: bool) -> None:
        self._direct = direct
        self._transports: dict[tuple[str, bytes], httpx2.AsyncHTTPTransport] = {}
        self._tls = tls_context()

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        origin = (request.url.scheme, request.url.netloc)
        if origin not in self._transports:
            setting = None if self._direct else proxy_for(str(request.url))
            proxy = self._proxy(setting) if setting else None
            self._transports[origin] = httpx2.AsyncHTTPTransport(verify=self._tls, limits=_LIMITS, proxy=proxy)
        return await self._transports[origin].handle_async_request(request)

    def _proxy(self, setting: ProxySetting) -> httpx2.Proxy:
        unusable = httpx2.ProxyError(f"{setting.variable} is not an http, https or socks5 address")
        try:
            url = httpx2.URL(setting.url)
        except httpx2.InvalidURL:
            raise unusable from None
        if url.scheme not in _PROXY_SCHEMES or not url.host:
            raise unusable
        return httpx2.Proxy(url, ssl_context=self._tls if url.scheme == "https" else None)

    async def aclose(self) -> None:
        while self._transports:
            await self._transports.popitem()[1].aclose()
