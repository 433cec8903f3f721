"""A sandbox's own network: it forwards granted ports to this machine, and notes the ports that refused a command.

A socket stays in the network where it was made. So a short-lived process makes them in there and hands them over,
and this process serves them. Nothing of ours runs where a command could reach it.
"""

import asyncio
import os
import resource
import socket
import struct
import subprocess
import sys
from collections.abc import Collection, Sequence
from contextlib import closing, suppress
from functools import cache, partial

from forge_tui.base.threads import cancel_and_wait, in_thread
from forge_tui.sandbox.listeners import listening_ports

_LOOPBACK = {socket.AF_INET: "127.0.0.1", socket.AF_INET6: "::1"}
_TCP_HEADER_AT = {socket.AF_INET: 20, socket.AF_INET6: 0}
_RESET = 0x04
_CHUNK_BYTES = 256 * 1024
_MOST_REFUSED = 100
_MOST_SOCKETS = 250  # Linux hands over no more in one message.
_SECONDS = 20
# A raw socket gets a filter for packets with sequence number 0, which is how TCP refuses a connection.
_MAKE_SOCKETS = """
import _socket as s, ctypes, struct, sys
user, net, outlet, kind, *families = map(int, sys.argv[1:])
libc = ctypes.CDLL(None)
if libc.setns(user, 0) or libc.setns(net, 0):
    sys.exit(1)
made = []
for family in families:
    try:
        made.append(s.socket(family, kind, s.IPPROTO_TCP))
        if kind == s.SOCK_RAW:
            steps = [(0x20, 0, 0, 24 if family == s.AF_INET else 4), (0x15, 0, 1, 0), (6, 0, 0, 64), (6, 0, 0, 0)]
            program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
            made[-1].setsockopt(s.SOL_SOCKET, 26, struct.pack("HP", len(steps), ctypes.addressof(program)))
    except OSError:
        pass
descriptors = b"".join(struct.pack("i", one.fileno()) for one in made)
s.socket(fileno=outlet).sendmsg([b"."], [(s.SOL_SOCKET, s.SCM_RIGHTS, descriptors)])
"""


class PrivateNetwork:
    """Owns the descriptors from `Sandbox.open_network`. Without any, it does nothing."""

    def __init__(self, descriptors: tuple[int, ...]) -> None:
        self.descriptors = descriptors
        self._servers: dict[int, list[asyncio.Server]] = {}
        self._relays: set[asyncio.Task[None]] = set()
        self._watchers: list[socket.socket] = []
        self._refused: set[int] = set()

    async def forward(self, ports: Collection[int]) -> None:
        """Makes exactly these ports lead to the same ones on this machine.

        A port where nothing listens is left free, so that a test can start a server of its own there.
        """
        if not self.descriptors:
            return
        wanted = await in_thread(listening_ports) & set(ports) if ports else set()
        for port in self._servers.keys() - wanted:
            for server in self._servers.pop(port):
                server.close()
        new = sorted(wanted - self._servers.keys())
        if not new:
            return
        _allow_more_descriptors()
        made = await in_thread(self._make_sockets, socket.SOCK_STREAM, [*_LOOPBACK] * len(new))
        for family in _LOOPBACK:
            for port, listener in zip(new, [one for one in made if one.family == family], strict=False):
                await self._serve(listener, port)

    async def watch(self) -> None:
        """Starts to note refused connections, where the system allows that. Commands cannot tell."""
        if self.descriptors:
            self._watchers = await in_thread(self._make_sockets, socket.SOCK_RAW, [*_LOOPBACK])
        for watcher in self._watchers:
            watcher.setblocking(False)
            asyncio.get_running_loop().add_reader(watcher, self._note_refusals, watcher)

    def refused_ports(self) -> set[int]:
        """Returns the ports at which a command has found nothing since `watch`."""
        for watcher in self._watchers:
            self._note_refusals(watcher)
        return set(self._refused)

    async def close(self) -> None:
        await self.forward(())
        for watcher in self._watchers:
            asyncio.get_running_loop().remove_reader(watcher)
            watcher.close()
        for descriptor in self.descriptors:
            os.close(descriptor)
        await cancel_and_wait(*self._relays)

    def _make_sockets(self, kind: int, families: Sequence[int]) -> list[socket.socket]:
        """Returns sockets of this network, less those of a family that the system does not have. Blocks."""
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                passed = (*self.descriptors, theirs.fileno())
                numbers = [str(int(number)) for number in (*passed, kind, *families[:_MOST_SOCKETS])]
                words = [sys.executable, "-I", "-S", "-c", _MAKE_SOCKETS, *numbers]
                subprocess.run(words, env={}, pass_fds=passed, capture_output=True, timeout=_SECONDS)
            _, descriptors, _, _ = socket.recv_fds(ours, 1, _MOST_SOCKETS)
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        return [socket.socket(fileno=descriptor) for descriptor in descriptors]

    async def _serve(self, listener: socket.socket, port: int) -> None:
        try:
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.bind((_LOOPBACK[listener.family], port))
        except OSError:  # A command's own server has the port, or the system has no IPv6.
            listener.close()
            return
        server = await asyncio.start_server(partial(self._accept, port), sock=listener, backlog=socket.SOMAXCONN)
        self._servers.setdefault(port, []).append(server)

    def _accept(self, port: int, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        relay = asyncio.create_task(_relay(port, reader, writer))
        self._relays.add(relay)
        relay.add_done_callback(self._relays.discard)

    def _note_refusals(self, watcher: socket.socket) -> None:
        with suppress(BlockingIOError):
            while packet := watcher.recv(64):
                port, sequence, flags = struct.unpack_from("!H2xI5xB", packet, _TCP_HEADER_AT[watcher.family])
                if flags & _RESET and not sequence and len(self._refused) < _MOST_REFUSED:
                    self._refused.add(port)


@cache
def _allow_more_descriptors() -> None:
    """Raises the limit on open files, since we hold two for each connection that a command has open."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(3 * soft, hard), hard))


async def _relay(port: int, from_command: asyncio.StreamReader, to_command: asyncio.StreamWriter) -> None:
    """Joins a command's connection to the server on this machine, until both sides have finished."""
    with closing(to_command):
        for host in _LOOPBACK.values():
            try:
                from_server, to_server = await asyncio.open_connection(host, port)
            except OSError:
                continue
            with closing(to_server):
                await asyncio.gather(_copy(from_command, to_server), _copy(from_server, to_command))
            return


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        while chunk := await reader.read(_CHUNK_BYTES):
            writer.write(chunk)
            await writer.drain()
        writer.write_eof()
    except OSError:
        writer.close()
