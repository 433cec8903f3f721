"""The socket between a front end and an engine process."""

import asyncio
import socket
import subprocess
import sys
from collections.abc import AsyncIterator
from pathlib import Path

import msgspec

from forge_tui.journal.engine_log import open_engine_log
from forge_tui.journal.events import Event
from forge_tui.journal.orders import EngineReply, Order

_decode_lines = msgspec.json.Decoder(Event | EngineReply).decode_lines


class EngineConnection:
    """Sends orders and receives messages, each as one line of JSON. Closing it leaves a live run going."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer

    @classmethod
    async def spawn(cls, root: Path) -> "EngineConnection":
        """Starts an engine. It returns at once: orders wait in the socket while the engine does its imports."""
        ours, theirs = socket.socketpair()
        with theirs, open_engine_log() as log:
            subprocess.Popen(
                # -P, because the repository's own modules must not shadow ours.
                [sys.executable, "-P", "-m", "forge_tui.engine.server"],
                cwd=root,
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=log,
                start_new_session=True,
            )
        return cls(*await asyncio.open_unix_connection(sock=ours))

    @classmethod
    async def attach(cls, socket_path: str) -> "EngineConnection":
        """Connects to the engine of a live run; see `RunStore.holder`."""
        return cls(*await asyncio.open_unix_connection(socket_path))

    def send(self, order: Order) -> None:
        self._writer.write(msgspec.json.encode(order) + b"\n")

    async def batches(self) -> AsyncIterator[list[Event | EngineReply]]:
        """Yields whatever has arrived, as one list. It ends when the engine is gone."""
        pending = bytearray()
        try:
            while chunk := await self._reader.read(1 << 20):
                pending += chunk
                if b"\n" in chunk:
                    whole = pending.rindex(b"\n") + 1
                    yield _decode_lines(pending[:whole])
                    del pending[:whole]
        except ConnectionError:
            return

    def close(self) -> None:
        self._writer.close()
