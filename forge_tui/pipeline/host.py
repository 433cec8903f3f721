"""An engine with its socket and its signals, whichever process it lives in."""

import asyncio
import signal
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from forge_tui.pipeline.engine import Engine
from forge_tui.pipeline.listener import Listener, listening
from forge_tui.runs.live import LiveRun, Watcher

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@asynccontextmanager
async def hosted_engine(
    folder: Path, *, attended: bool, watch: Callable[[LiveRun], Watcher] | None = None
) -> AsyncIterator[tuple[Engine, Listener]]:
    async with listening() as listener:

        def open_run(run: LiveRun) -> Watcher:
            if watch:
                run.watchers.append(watch(run))
            return listener.open_run(run)

        engine = Engine(folder, open_run, attended=attended, socket=listener.path)
        listener.obey = engine.obey
        host = asyncio.current_task()
        assert host
        loop = asyncio.get_running_loop()
        for number in _STOP_SIGNALS:
            loop.add_signal_handler(number, host.cancel)
        # Closing the terminal leaves the run going. A handler, unlike ignoring, is not passed on to commands.
        signal.signal(signal.SIGHUP, lambda *_: None)
        try:
            yield engine, listener
        except asyncio.CancelledError:
            pass
        finally:
            for number in _STOP_SIGNALS:
                loop.add_signal_handler(number, engine.stop)
            await engine.close()
