"""The engine as its own process. Its standard input is a socket to the cockpit that started it."""

import asyncio
import gc
import socket
import sys
from importlib import import_module
from pathlib import Path

from forge_tui.base.engines import ANTHROPIC
from forge_tui.models.readiness import obstacle
from forge_tui.models.routing import tier_members
from forge_tui.pipeline.host import hosted_engine
from forge_tui.prefs.load import load_prefs
from forge_tui.runs.engine_log import keep_short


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
    keep_short(sys.stderr.fileno())
    usual = tier_members(load_prefs(Path.cwd(), trusted=False).prefs, "standard")[0]
    if usual.engine == ANTHROPIC and not obstacle(usual):
        import_module("forge_tui.models.anthropic_api")  # While the person is still typing.
    gc.freeze()
    gc.enable()
    asyncio.run(serve())
