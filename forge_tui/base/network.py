"""The proxies and certificates that every connection uses, as the environment names them."""

import os
import ssl
from contextlib import suppress
from ipaddress import ip_address, ip_network
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import getproxies

CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")
_PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
_NODE_VARIABLES = ("NODE_USE_ENV_PROXY", "NODE_USE_SYSTEM_CA")
_DEFAULT_PORTS = {"http": 80, "https": 443}


class ProxySetting(NamedTuple):
    url: str  # It may hold a password, so show `variable` instead.
    variable: str


def network_variables() -> dict[str, str]:
    """Returns the proxy and certificate variables that are set, for a program that inherits no others."""
    names = (*_PROXY_VARIABLES, *map(str.lower, _PROXY_VARIABLES), *CERTIFICATE_VARIABLES, *_NODE_VARIABLES)
    return {name: os.environ[name] for name in names if name in os.environ}


def is_loopback(host: str) -> bool:
    """Whether a host name or address means this machine."""
    with suppress(ValueError):
        address = ip_address(host)
        return address.is_loopback or address.is_unspecified
    return host.rstrip(".").rpartition(".")[2] == "localhost"


def proxy_for(url: str) -> ProxySetting | None:
    """Returns the proxy that a request to `url` goes through. This machine is always reached directly."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    if is_loopback(host):
        return None
    proxies = getproxies()
    scheme = parts.scheme if parts.scheme in proxies else "all"
    address = proxies.get(scheme, "").strip()
    port = parts.port or _DEFAULT_PORTS.get(parts.scheme, 0)
    exceptions = proxies.get("no", "").replace(",", " ").split()
    if not address or any(_covers(entry, host, port) for entry in exceptions):
        return None
    if "://" not in address:
        address = f"http://{address}"
    variable = f"{scheme}_proxy"
    # Desktop settings write `socks://` for SOCKS 5.
    return ProxySetting(
        address.replace("socks://", "socks5://"), variable if variable in os.environ else variable.upper()
    )


def _covers(entry: str, host: str, port: int) -> bool:
    """Whether an entry of NO_PROXY, which is `*`, a domain, an address or a range, covers a host."""
    name = entry.lower().rpartition("://")[2].rstrip("/")
    if name.startswith("[") or name.count(":") == 1:  # In a bare IPv6 address, the last number is no port.
        name = name.removesuffix(f":{port}").replace("[", "").replace("]", "")
    with suppress(ValueError):
        return ip_address(host) in ip_network(name, strict=False)
    domain = name.lstrip("*.")
    return entry == "*" or host == domain or host.endswith(f".{domain}")


def add_named_certificates(context: ssl.SSLContext) -> list[str]:
    """Trusts the certificates that the variables name. Returns the variables whose certificates cannot be read."""
    unreadable = []
    for variable in CERTIFICATE_VARIABLES:
        for path in filter(None, os.environ.get(variable, "").split(os.pathsep)):
            try:
                if os.path.isdir(path):  # noqa: PTH112
                    context.load_verify_locations(capath=path)
                else:
                    context.load_verify_locations(cafile=path)
            except OSError:
                unreadable.append(variable)
    return unreadable
