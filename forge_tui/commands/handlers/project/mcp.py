"""`mcps`: lists, adds, tests, trusts, logs in to and removes MCP servers."""

import asyncio
import shlex
import shutil
from collections.abc import Sequence
from pathlib import Path

from forge_tui.agent.mcp.catalogue import McpTool
from forge_tui.agent.mcp.servers import McpServers, require_sdk
from forge_tui.agent.mcp.variables import VariableExpander, is_literal_secret
from forge_tui.base.display.styled_lines import Line, Span, columns, paragraph, warning_lines
from forge_tui.base.errors import ForgeError
from forge_tui.base.text import count, did_you_mean, one_line
from forge_tui.commands.handlers.project.prefs import prefs_root
from forge_tui.commands.spec import CommandReport
from forge_tui.prefs.load import user_file
from forge_tui.prefs.mcp_servers import (
    SHARED_FILE,
    ConfiguredServer,
    configured_servers,
    read_definition,
    set_server_trust,
    write_server,
)
from forge_tui.prefs.schema import Mcp
from forge_tui.prefs.trust import prefs_in_force

_NONE = "No MCP server is configured. Add one with `forge-tui mcps add`."


def list_servers(folder: Path) -> CommandReport:
    servers, warnings = configured_servers(prefs_root(folder))
    rows = [
        {"name": name, "trust": one.trust, "source": one.source, "target": one.definition.target}
        for name, one in servers.items()
    ]
    lines = columns(
        [
            Span(row["name"], "accent"),
            Span(row["trust"], "good" if row["trust"] == "trusted" else "warn"),
            Span(row["source"], "muted"),
            Span(row["target"]),
        ]
        for row in rows
    )
    for server in (server for server in servers.values() if server.trust != "trusted"):
        lines += [[], *paragraph(f"{server.claim}\n{_how_to_trust(server)}", "warn")]
    return CommandReport(
        [*(lines or paragraph(_NONE)), *warning_lines(warnings)], {"servers": rows, "warnings": warnings}
    )


def add(
    folder: Path,
    name: str,
    target: Sequence[str],
    env: Sequence[str] = (),
    header: Sequence[str] = (),
    scope: str | None = None,
) -> CommandReport:
    root, source = prefs_root(folder), str(user_file()) if scope == "user" else SHARED_FILE
    variables, headers = _pairs(env, "=", "--env"), _pairs(header, ":", "--header")
    definition = read_definition(name, _entry(target, variables, headers))
    if taken := configured_servers(root).servers.get(name):
        raise ForgeError(f"{taken.source} has a server named {name} already.", "Remove it, or choose another name.")
    secrets = [key for key, value in (variables | headers).items() if is_literal_secret(key, value)]
    if secrets and source == SHARED_FILE:
        raise ForgeError(
            f"{secrets[0]} looks secret, and {SHARED_FILE} gets committed.",
            "Write '${NAME}' in its place, with the single quotes, or add --scope user.",
        )
    write_server(root, source, name, definition)
    return CommandReport(
        [[Span(f"Added {name}", "good"), Span(f" to {source}. Try it: forge-tui mcps test {name}", "muted")]]
    )


def remove(folder: Path, name: str) -> CommandReport:
    root = prefs_root(folder)
    server = _named(root, name)
    write_server(root, server.source, name, None)
    lines = [[Span(f"Removed {name}", "good"), Span(f" from {server.source}", "muted")]]
    if other := configured_servers(root).servers.get(name):
        lines += paragraph(f"{other.source} has a server of that name too.", "warn")
    return CommandReport(lines)


def trust(folder: Path, name: str) -> CommandReport:
    root = prefs_root(folder)
    server = _named(root, name)
    if server.trust == "trusted":
        return CommandReport(paragraph(f"{name} is trusted already."))
    if server.source != SHARED_FILE:
        raise ForgeError(f"{name} is in {server.source}.", _how_to_trust(server))
    set_server_trust(root, [server], "trusted")
    return CommandReport([[Span("Trusted until it changes: ", "good"), Span(server.claim)]])


def log_in(folder: Path, name: str) -> CommandReport:
    root = prefs_root(folder)
    server = _named(root, name)
    if server.trust != "trusted":
        raise ForgeError(f"{name} is not trusted.", _how_to_trust(server))
    url = _login_url(root, server)
    from forge_tui.agent.mcp import oauth  # It needs the SDK.

    asyncio.run(oauth.log_in(url))
    return CommandReport(
        [[Span(f"Logged in to {name}", "good"), Span(f". Try it: forge-tui mcps test {name}", "muted")]]
    )


def log_out(folder: Path, name: str) -> CommandReport:
    root = prefs_root(folder)
    url = _login_url(root, _named(root, name))
    from forge_tui.agent.mcp import oauth  # It needs the SDK.

    was_logged_in = asyncio.run(oauth.log_out(url))
    return CommandReport(paragraph(f"Logged out of {name}." if was_logged_in else f"You are not logged in to {name}."))


def _login_url(root: Path, server: ConfiguredServer) -> str:
    """Returns the address that a server's login is kept under. Raises ForgeError if it can have no login."""
    if not server.definition.url:
        raise ForgeError(f"{server.name} is a command, so it has no login.", "Give it what it needs in its `env`.")
    require_sdk()
    return VariableExpander(root).fill(server.definition).url


def try_servers(folder: Path, name: str | None = None, trust: bool = False) -> CommandReport:
    root = prefs_root(folder)
    servers, warnings = configured_servers(root, trust_all=trust)
    chosen = [_named(root, name, trust_all=trust)] if name else list(servers.values())
    if not chosen:
        raise ForgeError(" ".join(warnings) or _NONE)
    require_sdk()
    limits = prefs_in_force(root, trust=trust).prefs.mcp
    lines: list[Line] = []
    data = []
    for server, (error, offers) in zip(chosen, asyncio.run(_try_all(root, chosen, limits)), strict=True):
        tools = [
            {"name": offer.name, "risk": "high" if offer.danger else "medium", "read_only": offer.only_reads}
            for offer in offers
        ]
        data.append({"name": server.name, "error": error or None, "tools": tools})
        lines.append(
            [Span(f"✗ {error}", "bad") if error else Span(f"✓ {server.name}: {count(len(tools), 'tool')}", "good")]
        )
        lines += columns(
            [
                Span(f"  {offer.name}"),
                Span(f"{tool['risk']}{', reads' if offer.only_reads else ''}", "warn" if offer.danger else "muted"),
                Span(one_line(offer.description, 60), "muted"),
            ]
            for offer, tool in zip(offers, tools, strict=True)
        )
    failed = any(entry["error"] for entry in data)
    return CommandReport([*lines, *warning_lines(warnings)], {"servers": data, "warnings": warnings}, int(failed))


async def _try_all(root: Path, chosen: list[ConfiguredServer], limits: Mcp) -> list[tuple[str, list[McpTool]]]:
    async def attempt(server: ConfiguredServer) -> tuple[str, list[McpTool]]:
        if server.trust != "trusted":
            return f"{server.name} is not trusted, so it was not started. {_how_to_trust(server)}", []
        connection = await servers.connection(server.name)
        await connection.settled
        return connection.failure, [] if connection.failure else list(connection.offers.values())

    servers = McpServers()
    servers.use(chosen, root, limits)
    try:
        return await asyncio.gather(*map(attempt, chosen))
    finally:
        await servers.close()


def _entry(target: Sequence[str], env: dict[str, str], headers: dict[str, str]) -> dict[str, object]:
    """Returns a server's entry for the config file. A command may come as one quoted word."""
    try:
        first, *rest = shlex.split(target[0]) if len(target) == 1 and not shutil.which(target[0]) else target
    except ValueError as error:
        raise ForgeError(f"`{one_line(target[0])}` is not a command.", "Give its words after --.") from error
    is_url = first.lower().startswith(("http://", "https://"))
    if (is_url and (rest or env)) or (headers and not is_url):
        raise ForgeError("A URL goes only with --header, and a command only with arguments and --env.")
    return (
        {"type": "http", "url": first, "headers": headers} if is_url else {"command": first, "args": rest, "env": env}
    )


def _pairs(given: Sequence[str], sign: str, option: str) -> dict[str, str]:
    parts = [text.partition(sign) for text in given]
    if not all(key.strip() and found for key, found, _ in parts):
        raise ForgeError(f"{option} takes NAME{sign}VALUE.")
    return {key.strip(): value.strip() for key, _, value in parts}


def _named(root: Path, name: str, *, trust_all: bool = False) -> ConfiguredServer:
    servers, warnings = configured_servers(root, trust_all=trust_all)
    if name not in servers:
        hint = did_you_mean(name, list(servers)) or " ".join(warnings) or "`forge-tui mcps` lists them."
        raise ForgeError(f"There is no usable MCP server named `{one_line(name, 60)}`.", hint)
    return servers[name]


def _how_to_trust(server: ConfiguredServer) -> str:
    if server.source == SHARED_FILE:
        return f"To use it: forge-tui mcps trust {server.name}"
    return "The next run asks you to trust that file."
