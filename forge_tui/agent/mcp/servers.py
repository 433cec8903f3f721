"""The MCP servers of one engine. Each starts when it is first needed, and is kept from one turn to the next."""

import asyncio
from collections.abc import Iterable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from forge_tui.base.errors import ForgeError
from forge_tui.base.text import did_you_mean, one_line
from forge_tui.prefs.mcp_servers import ConfiguredServer, McpServerDefinition
from forge_tui.prefs.schema import Mcp

if TYPE_CHECKING:
    from forge_tui.agent.mcp.connection import McpConnection


def require_sdk() -> None:
    if not find_spec("mcp"):
        raise ForgeError("MCP servers need the `mcp` extra.", "In the clone, run: pipx install --force '.[mcp]'")


class McpServers:
    """Starts, keeps and stops the connections to MCP servers."""

    def __init__(self) -> None:
        self._definitions: dict[str, McpServerDefinition] = {}
        self._root, self._limits = Path(), Mcp()
        self._current: dict[str, McpConnection] = {}
        self._unclosed: list[McpConnection] = []

    @property
    def names(self) -> list[str]:
        return sorted(self._definitions)

    def use(self, servers: Iterable[ConfiguredServer], root: Path, limits: Mcp) -> None:
        """Sets the servers to use from now on. One that could not start gets another try."""
        self._definitions = {server.name: server.definition for server in servers}
        self._root, self._limits = root, limits
        for name, connection in list(self._current.items()):
            if connection.has_ended or connection.definition != self._definitions.get(name):
                self._current.pop(name).end()

    async def connection(self, name: str) -> "McpConnection":
        """Returns a server's connection, which may still be starting.

        A lost server starts again. One that never started is not waited for twice.
        """
        if name not in self._definitions:
            known = did_you_mean(name, self.names) or f"There are: {', '.join(self.names)}."
            raise ForgeError(f"There is no MCP server named `{one_line(name, 60)}`.", known)
        # The SDK takes a second to import, which neither start-up nor the event loop may pay.
        module = await asyncio.to_thread(import_module, "forge_tui.agent.mcp.connection")
        known_one = self._current.get(name)
        if not known_one or (known_one.has_ended and not known_one.failure):
            self._current[name] = module.McpConnection(name, self._definitions[name], self._root, self._limits)
            self._unclosed.append(self._current[name])
        return self._current[name]

    async def close(self) -> None:
        unclosed, self._unclosed, self._current = self._unclosed, [], {}
        await asyncio.gather(*(connection.close() for connection in unclosed))
