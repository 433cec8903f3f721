"""The engine as its own process. Its standard input is a socket to the cockpit that started it."""

import asyncio
import gc
import socket
import sys
from importlib import import_module
from pathlib import Path

from forge_tui.pipeline.host import hosted_engine


async def serve() -> None:
    """Until no run is live and nobody is linked."""
    async with hosted_engine(Path.cwd(), attended=True) as (engine, listener):
        # Shielded, so that after a SIGTERM the cockpit still hears how the run ended.
        await asyncio.shield(listener.serve_socket(socket.socket(fileno=sys.stdin.fileno())))
        while engine.is_busy or not listener.nobody_linked.is_set():
            await engine.rest()
            await listener.nobody_linked.wait()


if __name__ == "__main__":
    gc.disable()
    import_module("forge_tui.models.anthropic_api")  # While the person is still typing.
    gc.freeze()
    gc.enable()
    asyncio.run(serve())
