"""An engine with its socket and its signals, whichever process it lives in."""

import asyncio
import signal
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from forge_tui.models import Model
from forge_tui.pipeline.engine import Engine
from forge_tui.pipeline.listener import Listener, listening
from forge_tui.runs.live import LiveRun, Watcher

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
Watch = Callable[[LiveRun], Watcher]


@asynccontextmanager
async def listening_engine(
    folder: Path, *, attended: bool, watch: Watch | None = None, model: Model | None = None
) -> AsyncIterator[tuple[Engine, Listener]]:
    """A process may have several. The caller closes the engine."""
    async with listening() as listener:

        def open_run(run: LiveRun) -> Watcher:
            if watch:
                run.watchers.append(watch(run))
            return listener.open_run(run)

        engine = Engine(folder, open_run, attended=attended, socket=listener.path, model=model)
        listener.obey = engine.obey
        yield engine, listener


@asynccontextmanager
async def hosted_engine(
    folder: Path, *, attended: bool, watch: Watch | None = None
) -> AsyncIterator[tuple[Engine, Listener]]:
    async with listening_engine(folder, attended=attended, watch=watch) as (engine, listener):
        host = asyncio.current_task()
        assert host
        loop = asyncio.get_running_loop()
        for number in _STOP_SIGNALS:
            loop.add_signal_handler(number, host.cancel)
        outlive_terminal()
        try:
            yield engine, listener
        except asyncio.CancelledError:
            pass
        finally:
            for number in _STOP_SIGNALS:
                loop.add_signal_handler(number, engine.stop)
            await engine.close()


def outlive_terminal() -> None:
    """A handler, unlike ignoring the signal, is not passed on to commands."""
    signal.signal(signal.SIGHUP, lambda *_: None)
