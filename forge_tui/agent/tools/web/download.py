"""Downloading one address of the public web, within a size limit."""

import asyncio
import socket
from contextlib import suppress
from ipaddress import IPv6Address, ip_address, ip_network
from typing import NamedTuple

import httpx2

from forge_tui import __version__
from forge_tui.agent.policy.path_boundary import PolicyRefusal
from forge_tui.base.errors import ForgeError
from forge_tui.base.http import connection_advice, http_client
from forge_tui.base.network import is_loopback, proxy_for
from forge_tui.base.text import one_line

_LONGEST_URL = 2000
_NAT64 = ip_network("64:ff9b::/96")
_HEADERS = {
    "user-agent": f"forge-tui/{__version__}",
    "accept": "text/markdown, text/html;q=0.9, */*;q=0.5",
    "accept-encoding": "gzip",
}


class Download(NamedTuple):
    """A server's answer. A redirect has a `location` and no content."""

    status: int
    location: str = ""
    media_type: str = ""
    charset: str = ""
    content: bytes = b""
    is_cut: bool = False


def web_url(text: str, base: httpx2.URL | None = None) -> httpx2.URL:
    """Returns `text` as an http or https address, or raises ForgeError. It may be relative to `base`."""
    try:
        url = base.join(text) if base else httpx2.URL(text if "://" in text else f"https://{text}")
    except (httpx2.InvalidURL, ValueError) as error:
        raise ForgeError(f"`{one_line(text)}` is not an address: {error}") from error
    if url.scheme not in ("http", "https") or not url.raw_host or not 0 < (url.port or 1) < 1 << 16:
        raise ForgeError(f"`{one_line(text)}` is not an http or https address.")
    if url.userinfo or len(str(url)) > _LONGEST_URL:
        raise PolicyRefusal(f"An address may hold no user name or password, and {_LONGEST_URL:,} characters at most.")
    if is_loopback(site_of(url)):
        raise _private_address_error(url)
    return url.copy_with(fragment=None)


def site_of(url: httpx2.URL) -> str:
    """Returns the host's name in ASCII, in which no letter can pass for another."""
    return url.raw_host.decode("ascii").lower().rstrip(".")


def is_public(address: str) -> bool:
    """Whether an IP address is on the public internet, as is any IPv4 address that it stands for."""
    parsed = ip_address(address)
    if isinstance(parsed, IPv6Address):
        inner = ip_address(parsed.packed[-4:]) if parsed in _NAT64 else parsed.ipv4_mapped or parsed.sixtofour
        if inner:
            return is_public(str(inner))
        if parsed.is_site_local:
            return False
    return parsed.is_global and not parsed.is_multicast and not parsed.is_reserved


async def resolve(host: str) -> list[str]:
    """Returns a host's IP addresses, or none if it is not known."""
    with suppress(OSError, UnicodeError):
        found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
        return list(dict.fromkeys(str(entry[4][0]) for entry in found))
    return []


async def download(url: httpx2.URL, most_bytes: int, seconds: float) -> Download:
    """Returns the server's answer, without following a redirect. Raises PolicyRefusal for a private address."""
    try:
        async with asyncio.timeout(seconds):
            return await _download(url, most_bytes, seconds)
    except (TimeoutError, httpx2.TimeoutException) as error:
        raise ForgeError(f"{site_of(url)} did not finish answering within {seconds:g} seconds.") from error
    except httpx2.HTTPError as error:
        advice = connection_advice(error, str(url), "the address")
        raise ForgeError(f"{site_of(url)} could not be read: {one_line(str(error), 300)}", f"{advice}.") from error


async def _download(url: httpx2.URL, most_bytes: int, seconds: float) -> Download:
    addresses = await resolve(url.raw_host.decode("ascii"))
    if not all(map(is_public, addresses)):
        raise _private_address_error(url)
    if proxy_for(str(url)):  # It looks the name up itself, and may know one that this machine does not.
        async with http_client(timeout=seconds) as client:
            return await _get(client, url, url, most_bytes)
    if not addresses:
        raise ForgeError(f"No site is named {site_of(url)}, or the network is down.", "Check the address.")
    # The connection goes to an address that was checked, since a second look-up could give another.
    async with http_client(direct=True, timeout=httpx2.Timeout(seconds, connect=seconds / 4)) as client:
        for address in addresses[:-1]:
            with suppress(httpx2.ConnectError, httpx2.ConnectTimeout):
                return await _get(client, url, url.copy_with(host=address), most_bytes)
        return await _get(client, url, url.copy_with(host=addresses[-1]), most_bytes)


async def _get(client: httpx2.AsyncClient, url: httpx2.URL, target: httpx2.URL, most_bytes: int) -> Download:
    headers = _HEADERS | {"host": url.netloc.decode("ascii")}
    async with client.stream("GET", target, headers=headers, extensions={"sni_hostname": site_of(url)}) as response:
        if response.has_redirect_location:
            return Download(response.status_code, response.headers["location"])
        # Under layers of compression, a small download could fill the memory before its size is known.
        if response.headers.get("content-encoding", "").lower() not in ("", "identity", "gzip"):
            raise ForgeError(f"{site_of(url)} compressed its answer in a way that was not asked for.")
        content = bytearray()
        async for chunk in response.aiter_bytes():
            content += chunk[: most_bytes + 1 - len(content)]
            if len(content) > most_bytes:
                break
        media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
        charset, is_cut = response.charset_encoding or "", len(content) > most_bytes
        return Download(response.status_code, "", media_type, charset, bytes(content[:most_bytes]), is_cut)


def _private_address_error(url: httpx2.URL) -> PolicyRefusal:
    return PolicyRefusal(
        f"{site_of(url)} is on this machine or a private network, and web_fetch reads only the public web.",
        "To reach a server that you started, use run_command.",
    )
