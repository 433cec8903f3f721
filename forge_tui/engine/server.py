"""The engine as its own process. Its standard input is a socket to the cockpit that started it."""

import asyncio
import gc
import socket
import sys
from pathlib import Path

from forge_tui.engine.lifecycle import engine_with_signals
from forge_tui.journal.engine_log import keep_log_trimmed
from forge_tui.prefs.load import load_prefs
from forge_tui.providers.pool import import_sdk_for
from forge_tui.providers.readiness import readiness_error
from forge_tui.providers.selection import tier_model_refs


async def serve() -> None:
    """Runs an engine until no run is live and nobody is linked."""
    async with engine_with_signals(Path.cwd(), attended=True) as (engine, listener):
        # Shielded, so that after a SIGTERM the cockpit still hears how the run ended.
        await asyncio.shield(listener.serve_socket(socket.socket(fileno=sys.stdin.fileno())))
        while engine.is_busy or not listener.nobody_linked.is_set():
            await engine.wait_idle()
            await listener.nobody_linked.wait()


if __name__ == "__main__":
    gc.disable()
    keep_log_trimmed(sys.stderr.fileno())
    usual = tier_model_refs(load_prefs(Path.cwd(), trusted=False).prefs, "standard")[0]
    if not readiness_error(usual):
        import_sdk_for(usual)  # While the person is still typing.
    gc.freeze()
    gc.enable()
    asyncio.run(serve())
