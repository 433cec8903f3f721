"""Which site a remote is on, and the token that the user has for that very site."""

import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal, NamedTuple
from urllib.parse import unquote, urlsplit

import platformdirs
import yaml

from forge_tui.base.child_env import child_environment
from forge_tui.base.errors import ForgeError
from forge_tui.base.files import read_document
from forge_tui.base.git import Repo

HostKind = Literal["github", "gitlab", "gitea"]
_SCP_STYLE = re.compile(r"(?:[^@/]+@)?(\w[\w.-]*):(?!//)(.+)")
_WEB_PORTS = {"http": 80, "https": 443}
_SSH_ON_443 = {"ssh.github.com": "github.com", "altssh.gitlab.com": "gitlab.com"}
_SECONDS_FOR_A_PROGRAM = 10


class _Variables(NamedTuple):
    """Where a token may be set. It belongs to the site that the first of `sites` names, or else to `default`."""

    kind: HostKind
    tokens: tuple[str, ...]
    sites: tuple[str, ...]
    default: str = ""


_VARIABLES = (
    _Variables("github", ("GH_TOKEN", "GITHUB_TOKEN"), ("GITHUB_SERVER_URL",), "github.com"),
    _Variables("github", ("GH_ENTERPRISE_TOKEN",), ("GH_HOST",)),
    _Variables("gitlab", ("GITLAB_TOKEN",), ("GITLAB_HOST", "CI_SERVER_URL"), "gitlab.com"),
    _Variables("gitea", ("GITEA_TOKEN",), ("GITEA_HOST",)),
)
_HOW_TO_LOG_IN = {
    "github.com": "Set GH_TOKEN, or run `gh auth login`.",
    "gitlab.com": "Set GITLAB_TOKEN, or run `glab auth login`.",
}


class RemoteAddress(NamedTuple):
    """A remote's URL in parts, without any name or password, so it can be shown."""

    origin: str  # Such as `https://example.com:8443`. Empty for SSH, which says nothing about the web server.
    host: str
    path: str


@dataclass(frozen=True)
class HostLogin:
    """A project on a site, and the token for that site."""

    kind: HostKind
    site: str  # With the path that it is served under, if any.
    project: str  # Such as `owner/name`.
    token: str = field(repr=False)

    def hide(self, text: str) -> str:
        return re.sub(r"(?<=://)[^/@\s]+@", "", text.replace(self.token, "[secret hidden]"))


def parse_address(url: str) -> RemoteAddress | None:
    """Splits a remote's URL. Returns None for a path on this machine, and for what is no address at all."""
    if scp := _SCP_STYLE.fullmatch(url):
        url = f"ssh://{scp[1]}/{scp[2]}"
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.hostname and re.fullmatch(r"\w[\w.-]*|[\da-f:]+", parts.hostname):
            name = f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname
            port = "" if parts.port in (None, _WEB_PORTS.get(parts.scheme)) else f":{parts.port}"
            origin = f"{parts.scheme}://{name}{port}" if parts.scheme in _WEB_PORTS else ""
            return RemoteAddress(origin, parts.hostname, unquote(parts.path).strip("/").removesuffix(".git"))
    return None


def find_login(repo: Repo, remote: str) -> HostLogin:
    """Returns the site and token for a remote. It sends nothing but runs programs, so call it from a thread."""
    written = repo.git.answer("config", f"remote.{remote}.url")
    if not written:
        raise ForgeError(
            f"A pull request needs a remote, and this repository has none named {remote}.",
            f"Add it with `git remote add {remote} URL`, or name another in the preference `shipping.remote`.",
        )
    # `insteadOf` may turn a short name into the site's address, or the site's address into a mirror's.
    urls = dict.fromkeys([repo.git.answer("remote", "get-url", "--push", "--", remote), written])
    addresses = [_without_ssh_alias(address) for url in urls if (address := parse_address(url))]
    if not addresses:
        raise ForgeError(f"The remote {remote} is not on GitHub, GitLab or Gitea.", "Use --ship branch.")
    for address in addresses:
        for kind, site, token in _logins(address):
            if token and (login := _login_at(address, kind, site, token)):
                return login
    site = addresses[0].origin or addresses[0].host
    self_hosted = (
        f"Log in with gh, glab or tea; or set GITEA_TOKEN, GITLAB_TOKEN or GH_ENTERPRISE_TOKEN, "
        f"and beside it GITEA_HOST, GITLAB_HOST or GH_HOST to {site}."
    )
    raise ForgeError(f"No token was found for {site}.", _HOW_TO_LOG_IN.get(addresses[0].host, self_hosted))


def _login_at(address: RemoteAddress, kind: HostKind, named: str, token: str) -> HostLogin | None:
    """Returns the login if the token's site is the one that has the repository, and otherwise None."""
    site = parse_address(named if "://" in named else f"https://{named}")
    if not site or not site.origin or site.host != address.host or address.origin not in ("", site.origin):
        return None
    prefix = f"{site.path}/" if site.path and address.origin else ""
    if not address.path.startswith(prefix):
        return None
    if not re.fullmatch(r"[!-~]+", token):
        raise ForgeError(f"The token for {site.host} holds characters that no token has.", "Copy it again.")
    return HostLogin(kind, f"{site.origin}/{site.path}".rstrip("/"), address.path.removeprefix(prefix), token)


def _logins(address: RemoteAddress) -> Iterator[tuple[HostKind, str, str]]:
    for variables in _VARIABLES:
        yield variables.kind, _first_set(variables.sites) or variables.default, _first_set(variables.tokens)
    host = address.origin.partition("://")[2] or address.host
    yield "github", host, _output_of("gh", "auth", "token", "--hostname", host)
    yield "gitlab", host, _output_of("glab", "config", "get", "token", "--global", "--host", host)
    with suppress(OSError, ForgeError, yaml.YAMLError, TypeError, KeyError):
        for login in yaml.safe_load(read_document(platformdirs.user_config_path("tea") / "config.yml"))["logins"]:
            yield "gitea", str(login["url"]), str(login["token"] or "")


def _first_set(names: tuple[str, ...]) -> str:
    return next(filter(None, (os.environ.get(name, "").strip() for name in names)), "")


def _without_ssh_alias(address: RemoteAddress) -> RemoteAddress:
    if address.origin:
        return address
    found = re.search(r"(?m)^hostname (\S+)", _output_of("ssh", "-G", address.host))
    host = found[1].lower() if found else address.host
    return address._replace(host=_SSH_ON_443.get(host, host))


def _output_of(*command: str) -> str:
    """Returns what a program prints. It sees no token of ours, which gh and glab would give for any host."""
    variables = {name: value for name, value in child_environment().items() if not name.endswith("_TOKEN")}
    with suppress(OSError, subprocess.SubprocessError):
        return subprocess.run(
            command, env=variables, input="", capture_output=True, text=True, check=True, timeout=_SECONDS_FOR_A_PROGRAM
        ).stdout.strip()
    return ""
