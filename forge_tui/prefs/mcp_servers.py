"""Which MCP servers are configured, and which of them the user trusts. Nothing here starts one."""

import hashlib
import json
import re
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec import Struct

from forge_tui.base.errors import ForgeError
from forge_tui.base.files import read_document, write_atomically
from forge_tui.base.text import escape_controls, one_line
from forge_tui.prefs.files import jsonc
from forge_tui.prefs.files.editing import set_pref
from forge_tui.prefs.grants import SERVER_DECISIONS, append_lines, grants_folder, read_lines
from forge_tui.prefs.keys import SERVERS
from forge_tui.prefs.load import load_prefs
from forge_tui.prefs.trust import prefs_in_force, untrusted_claims

SHARED_FILE = ".mcp.json"
_SHARED_KEY = "mcpServers"
_NAME = re.compile(r"[A-Za-z0-9]+([._-][A-Za-z0-9]+)*")  # Never `__`, which parts a server from its tool in a rule.
_MAX_SERVERS = 100

Trust = Literal["trusted", "untrusted", "declined"]


class McpServerDefinition(Struct, frozen=True, omit_defaults=True):
    """How to start or reach one server.

    Other programs read the same file, so keys that mean nothing here are passed over.
    """

    type: str = ""
    command: str = ""
    args: list[str] = []
    env: dict[str, str] = {}
    url: str = ""
    headers: dict[str, str] = {}
    disabled: bool = False

    def __post_init__(self) -> None:
        if self.type not in ("", "stdio", "http", "streamable-http"):
            raise ValueError(f"`type` takes `stdio` or `http`, not `{self.type}`")
        if bool(self.command) == bool(self.url):
            raise ValueError("it needs either a `command` or a `url`")

    @property
    def target(self) -> str:
        return escape_controls(self.url or shlex.join([self.command, *self.args])).replace("\n", "\\n")


class ConfiguredServer(NamedTuple):
    """A server's definition, with its source and whether it is trusted."""

    name: str
    definition: McpServerDefinition
    source: str
    trust: Trust

    @property
    def digest(self) -> str:
        return hashlib.sha256(msgspec.json.encode([self.name, self.definition], order="sorted")).hexdigest()

    @property
    def claim(self) -> str:
        """What the person is asked to trust, in full: a variable can run code as well as a command can."""
        verb, given = ("reaches", self.definition.headers) if self.definition.url else ("runs", self.definition.env)
        extras = f" with {json.dumps(given)}" if given else ""
        return f"{self.source} has the MCP server {self.name}, which {verb} {self.definition.target}{extras}"


class McpConfig(NamedTuple):
    """All the configured servers, and what was wrong in their files."""

    servers: dict[str, ConfiguredServer]
    warnings: list[str]


def configured_servers(root: Path, *, trust_all: bool = False) -> McpConfig:
    """Returns the servers of every file, and never fails.

    Of two with one name the later file's wins, but an untrusted one never displaces another.
    """
    found = McpConfig({}, [])
    decisions = set(read_lines(grants_folder(root) / SERVER_DECISIONS))
    try:
        shared = _shared_file(root)[_SHARED_KEY]
    except (ForgeError, OSError) as error:
        shared = {}
        found.warnings.append(f"{error} The whole file is ignored.")
    for server in _read(shared, SHARED_FILE, "trusted", found.warnings):
        if not trust_all and f"trusted {server.digest}" not in decisions:
            server = server._replace(trust="declined" if f"declined {server.digest}" in decisions else "untrusted")
        found.servers[server.name] = server
    loaded = prefs_in_force(root, trust=trust_all)
    for setting in (setting for setting in loaded.applied if setting.key == SERVERS):
        found.servers.update({one.name: one for one in _read(setting.value, setting.source, "trusted", found.warnings)})
    for setting in (setting for setting in loaded.claimed if setting.key == SERVERS and setting not in loaded.applied):
        for server in _read(setting.value, setting.source, "untrusted", found.warnings):
            found.servers.setdefault(server.name, server)
    return McpConfig({name: one for name, one in found.servers.items() if not one.definition.disabled}, found.warnings)


def set_server_trust(root: Path, servers: Iterable[ConfiguredServer], trust: Trust) -> None:
    """Records the user's decision about servers of `.mcp.json`, exactly as they are now.

    Those in prefs are trusted with the rest of prefs.
    """
    append_lines(grants_folder(root) / SERVER_DECISIONS, [f"{trust} {server.digest}" for server in servers])


def read_definition(name: str, entry: object) -> McpServerDefinition:
    try:
        if not _NAME.fullmatch(name):
            raise ValueError("a name is letters and digits, with single `-`, `_` or `.` between them")
        definition = msgspec.convert(entry, McpServerDefinition)
        msgspec.json.encode(definition)  # JSON can spell half a character, which nothing can be given.
    except ValueError as error:
        problem = one_line(str(error).replace("`$.", "`"))
        raise ForgeError(f"The MCP server `{one_line(name, 60)}` cannot be used: {problem}.") from error
    return definition


def write_server(root: Path, source: str, name: str, definition: McpServerDefinition | None) -> None:
    """Saves a server, or with None removes it. Every other server stays as it is, and as trusted as it was."""

    def changed(entries: dict[str, Any]) -> dict[str, Any]:
        others = {other: entry for other, entry in entries.items() if other != name}
        return others | ({name: msgspec.to_builtins(definition)} if definition else {})

    path = root / source
    if source == SHARED_FILE:
        data = _shared_file(root)
        data[_SHARED_KEY] = changed(data[_SHARED_KEY])
        write_atomically(path, json.dumps(data, indent=2) + "\n")
        if definition:
            set_server_trust(root, [ConfiguredServer(name, definition, source, "trusted")], "trusted")
        return
    loaded = load_prefs(root, trusted=True)
    before = [setting.value for setting in loaded.applied if (setting.key, setting.source) == (SERVERS, source)]
    entries = changed(before[-1] if before else {})
    if Path(source).is_absolute() or not untrusted_claims(root):
        set_pref(root, Path(source), SERVERS, entries)
    else:
        write_atomically(path, jsonc.with_value(path.read_bytes().decode(), SERVERS, entries))


def _shared_file(root: Path) -> dict[str, Any]:
    path = root / SHARED_FILE
    data = jsonc.decode(read_document(path), SHARED_FILE) if path.is_file() else {}
    entries = data.setdefault(_SHARED_KEY, {})
    if not isinstance(entries, dict) or len(entries) > _MAX_SERVERS:
        raise ForgeError(f"{SHARED_FILE}: `{_SHARED_KEY}` takes an object of at most {_MAX_SERVERS} servers, by name.")
    return data


def _read(entries: dict[str, Any], source: str, trust: Trust, warnings: list[str]) -> Iterator[ConfiguredServer]:
    for name, entry in entries.items():
        try:
            yield ConfiguredServer(name, read_definition(name, entry), source, trust)
        except ForgeError as error:
            warnings.append(f"{source}: {error}")
