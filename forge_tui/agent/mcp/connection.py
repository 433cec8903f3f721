"""The connection to one MCP server, through the SDK, which is slow to import."""

import asyncio
import json
import logging
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any, NamedTuple, TextIO, cast

import httpx2
from mcp import Client, MCPError, StdioServerParameters, stdio_client, types
from mcp.client.oauth import AuthorizationRequiredError
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError

from forge_tui import __version__
from forge_tui.agent.mcp.catalogue import McpTool, is_mcp_tool_name
from forge_tui.agent.mcp.oauth import stored_login
from forge_tui.agent.mcp.variables import VariableExpander
from forge_tui.base.errors import ForgeError
from forge_tui.base.files import tail_of
from forge_tui.base.http import connection_advice, http_client
from forge_tui.base.network import network_variables
from forge_tui.base.text import one_line
from forge_tui.prefs.mcp_servers import McpServerDefinition
from forge_tui.prefs.schema import Mcp

_MAX_TOOLS = 2000
_LAST_WORDS_BYTES = 2000

# Without a handler, the SDK prints a traceback for each stray line of a server's.
for _logger in ("mcp", "client"):
    logging.getLogger(_logger).addHandler(logging.NullHandler())


class McpToolReply(NamedTuple):
    text: str
    failed: bool


class McpConnection:
    """A connection to one server. It starts at once, in a task of its own, as the SDK must enter and leave in one."""

    def __init__(self, name: str, definition: McpServerDefinition, root: Path, limits: Mcp) -> None:
        self.name, self.definition = name, definition
        self.offers: dict[str, McpTool] = {}
        self.instructions = ""
        self.failure = ""  # Why it never started.
        self.has_ended = False
        self._root, self._limits, self._variables = root, limits, VariableExpander(root)
        self._client: Client | None = None
        self._http_status = 0
        self._stderr = tempfile.TemporaryFile("a+")  # noqa: SIM115 It lasts as long as the task does.
        loop, seconds = asyncio.get_running_loop(), limits.start_timeout_ms / 1000
        self.settled: asyncio.Future[None] = loop.create_future()  # Done once it has started, or failed to.
        self._deadline = loop.call_later(seconds, self.end, f"it did not answer within {seconds:g} s")
        self._holder = asyncio.create_task(self._hold())
        self._holder.add_done_callback(lambda _: self._stderr.close())

    async def started(self) -> None:
        await asyncio.wait([self.settled])
        if self.failure:
            raise ForgeError(self.failure)

    async def call(self, tool: str, arguments: dict[str, Any]) -> McpToolReply:
        """Calls a tool. Raises `ForgeError` if the outcome is unknown."""
        assert self._client
        seconds = self._limits.call_timeout_ms / 1000
        try:
            async with asyncio.timeout(seconds):
                result = await self._client.call_tool(tool, arguments)
        except TimeoutError:
            trouble = f"did not answer within {seconds:g} s"
        except Exception as error:  # Whatever a server does, the run goes on.
            if isinstance(error, MCPError) and not isinstance(error, ConnectionClosedError | SessionNotFoundError):
                return McpToolReply(self._variables.hide(error.message), failed=True)
            trouble = f"was lost ({self._explained(self._reason(error))}), and the next call starts it again"
            self.end()
        else:
            return McpToolReply(self._variables.hide(_as_text(result)), result.is_error)
        raise ForgeError(
            f"The MCP server {self.name} {trouble}.", "The call may have had its effect: check before you repeat it."
        )

    def end(self, why: str = "it was stopped") -> None:
        """Ends the connection, without waiting for the server to go."""
        # A second cancel would cut short the SDK's ending of the process.
        if not self.has_ended:
            self._holder.cancel()
        self._note_end(why)

    async def close(self) -> None:
        self.end()
        await asyncio.wait([self._holder])

    def _note_end(self, why: str) -> None:
        self.has_ended = True
        if not self.settled.done():
            self.failure = f"The MCP server {self.name} did not start: {self._explained(why)}."
            self._settle()

    def _settle(self) -> None:
        self._deadline.cancel()
        self.settled.set_result(None)

    async def _hold(self) -> None:
        try:
            async with self._connected() as client:
                await self._list_tools(client)
                self._client, self.instructions = client, self._variables.hide(client.instructions or "")
                self._settle()
                await asyncio.Future()
        except Exception as error:
            self._note_end(self._reason(error))

    @asynccontextmanager
    async def _connected(self) -> AsyncIterator[Client]:
        given = self._variables.fill(self.definition)
        async with AsyncExitStack() as stack:
            if given.url:
                login = None if "authorization" in map(str.lower, given.headers) else await stored_login(given.url)
                hooks = {"request": [self._note_token], "response": [self._note_status]}
                http = http_client(headers=given.headers, auth=login, timeout=None, event_hooks=hooks)
                transport = streamable_http_client(given.url, http_client=await stack.enter_async_context(http))
            else:
                env = self._variables.note_passwords(network_variables())
                env |= {"CLAUDE_PROJECT_DIR": str(self._root)} | given.env
                process = StdioServerParameters(command=given.command, args=given.args, env=env, cwd=self._root)
                transport = stdio_client(process, errlog=cast(TextIO, self._stderr))
            us = types.Implementation(name="forge-tui", version=__version__)
            yield await stack.enter_async_context(Client(transport, client_info=us, validate_tool_results=False))

    async def _list_tools(self, client: Client) -> None:
        cursor = None
        while client.server_capabilities.tools is not None:
            page = await client.list_tools(cursor=cursor)
            self.offers |= {tool.name: _mcp_tool(self.name, tool) for tool in page.tools if is_mcp_tool_name(tool.name)}
            if len(self.offers) > _MAX_TOOLS:
                raise ForgeError(f"it has more than {_MAX_TOOLS:,} tools")
            if not (cursor := page.next_cursor):
                return

    async def _note_token(self, request: httpx2.Request) -> None:
        self._variables.note_secret(request.headers.get("authorization", "").rpartition(" ")[2])

    async def _note_status(self, response: httpx2.Response) -> None:
        """Keeps the latest HTTP status, which the SDK's errors leave out."""
        if response.request.method == "POST":
            self._http_status = response.status_code

    def _reason(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        log_in = f"run `forge-tui mcps login {self.name}`"
        if isinstance(error, AuthorizationRequiredError):
            return f"its login has expired or allows too little; {log_in}"
        if self._http_status in (401, 403):
            return f"it answered HTTP {self._http_status}; {log_in}, or give it a token in `headers`"
        if isinstance(error, httpx2.ConnectError | httpx2.ProxyError):
            return f"{error}. {connection_advice(error, str(error.request.url), 'its `url`')}"
        if self._http_status >= 400:
            return f"it answered HTTP {self._http_status}"
        if isinstance(error, FileNotFoundError):
            return f"there is no program `{self.definition.command}`"
        return str(error) or type(error).__name__

    def _explained(self, why: str) -> str:
        said = ""
        if not self._stderr.closed:
            tail = tail_of(self._stderr.fileno(), _LAST_WORDS_BYTES)
            said = one_line(self._variables.hide(tail), _LAST_WORDS_BYTES)[-400:]
        return one_line(self._variables.hide(why), 300).rstrip(".") + (
            f"; its last words were “{said}”" if said else ""
        )


def _mcp_tool(server: str, tool: types.Tool) -> McpTool:
    hints = tool.annotations or types.ToolAnnotations()
    only_reads = bool(hints.read_only_hint) and not hints.destructive_hint
    return McpTool(
        server, tool.name, tool.description or "", tool.input_schema, only_reads, bool(hints.open_world_hint)
    )


def _as_text(result: types.CallToolResult) -> str:
    parts = []
    for block in result.content:
        match block:
            case types.TextContent(text=text) | types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
                parts.append(text)
            case types.ResourceLink():
                parts.append(f"[a link to {block.uri}]")
            case _:
                parts.append(f"[{block.type} content, which is not shown]")
    if not parts and result.structured_content is not None:
        return json.dumps(result.structured_content, ensure_ascii=False)
    return "\n".join(parts)
