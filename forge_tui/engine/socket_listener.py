"""An engine's socket. Cockpits that connect get the open run from its start, and may give orders."""

import asyncio
import socket
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, suppress

import msgspec

from forge_tui.base.errors import ForgeError, explained
from forge_tui.base.formats.json_text import encode_json
from forge_tui.journal import events as ev
from forge_tui.journal.file import encode_event, read_journal
from forge_tui.journal.live_run import EventWatcher, LiveRun
from forge_tui.journal.orders import CatchingUp, CaughtUp, Order, Refused
from forge_tui.journal.state import RunState, ToolCallEntry

_LONGEST_ORDER = 16 * 1024 * 1024
_MOST_UNREAD = 256 * 1024 * 1024
_decode_order = msgspec.json.Decoder(Order).decode


class SocketListener:
    """Sends the open run's events to every client, and passes their orders on."""

    handle_order: Callable[[Order], Awaitable[None]]  # Set once its engine exists, which needs `path` first.

    def __init__(self, path: str) -> None:
        self.path = path
        self.nobody_linked = asyncio.Event()
        self._clients: set[asyncio.StreamWriter] = set()
        self._run: LiveRun | None = None

    def open_run(self, run: LiveRun) -> EventWatcher:
        self._run = run
        for client in self._clients:
            self._catch_up(client)
        return self._broadcast

    async def serve_socket(self, connected: socket.socket) -> None:
        await self.serve(*await asyncio.open_unix_connection(sock=connected, limit=_LONGEST_ORDER))

    async def serve(self, reader: asyncio.StreamReader, client: asyncio.StreamWriter) -> None:
        self._clients.add(client)
        self.nobody_linked.clear()
        self._catch_up(client)
        try:
            with suppress(ConnectionError, ValueError):  # ValueError: not an order, or an endless one.
                async for line in reader:
                    await self._take(_decode_order(line), client)
        finally:
            self._clients.discard(client)
            client.close()
            if not self._clients:
                self.nobody_linked.set()

    async def hang_up(self) -> None:
        for client in list(self._clients):
            client.close()
            with suppress(ConnectionError, TimeoutError):
                await asyncio.wait_for(client.wait_closed(), 2)

    async def _take(self, order: Order, client: asyncio.StreamWriter) -> None:
        try:
            await self.handle_order(order)
        except (ForgeError, OSError) as error:
            refusal = explained(error)
            client.write(encode_json(Refused(refusal.message, refusal.next_step)) + b"\n")

    def _catch_up(self, client: asyncio.StreamWriter) -> None:
        """Sends the past of the open run, if it has one."""
        if not self._run:
            return
        lines: list[bytes] = []
        read_journal(self._run.folder, lines)
        if lines:
            lines += [encode_event(event) + b"\n" for event in _transient_events(self._run.state)]
            client.write(b"".join([encode_json(CatchingUp()), b"\n", *lines, encode_json(CaughtUp()), b"\n"]))

    def _broadcast(self, _event: ev.Event, line: bytes) -> None:
        for client in self._clients:
            if client.transport.get_write_buffer_size() > _MOST_UNREAD:
                client.transport.abort()  # A suspended cockpit must not make the engine grow without end.
            elif not client.is_closing():
                client.write(line)


@asynccontextmanager
async def open_listener() -> AsyncIterator[SocketListener]:
    """Yields a listener on a socket in a folder that only the user can enter.

    A socket's path must be short, so it cannot be in the run's own.
    """
    with tempfile.TemporaryDirectory(prefix="forge-tui-", dir="/tmp") as folder:
        listener = SocketListener(f"{folder}/engine")
        server = await asyncio.start_unix_server(listener.serve, listener.path, limit=_LONGEST_ORDER)
        try:
            yield listener
        finally:
            server.close()
            await listener.hang_up()


def _transient_events(state: RunState) -> Iterator[ev.Event]:
    """Yields events for what is under way, and so not yet in the journal."""
    if isinstance(state.waiting, ev.RequestSent):
        yield state.waiting
    for task in state.tasks.values():
        yield from task.running_checks
    for unit in state.units.values():
        for index, draft in unit.drafts.items():
            if isinstance(draft, ToolCallEntry):
                yield ev.Streamed(unit.id, index, "tool_use", draft.streamed, draft.tool, at=state.updated_at)
            else:
                yield ev.Streamed(
                    unit.id, index, "thinking" if draft.thinking else "text", draft.text, at=state.updated_at
                )
