"""An engine with its socket and its signals, whichever process it lives in."""

import asyncio
import signal
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from forge_tui.engine.engine import Engine
from forge_tui.engine.socket_listener import SocketListener, open_listener
from forge_tui.journal.live_run import EventWatcher, LiveRun
from forge_tui.providers import Provider

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
Watch = Callable[[LiveRun], EventWatcher]


@asynccontextmanager
async def listening_engine(
    folder: Path, *, attended: bool, watch: Watch | None = None, model: Provider | None = None
) -> AsyncIterator[tuple[Engine, SocketListener]]:
    """Yields an engine that takes orders on a socket. A process may have several. The caller closes the engine."""
    async with open_listener() as listener:

        def open_run(run: LiveRun) -> EventWatcher:
            if watch:
                run.watchers.append(watch(run))
            return listener.open_run(run)

        engine = Engine(folder, open_run, attended=attended, socket=listener.path, model=model)
        listener.handle_order = engine.handle_order
        yield engine, listener


@asynccontextmanager
async def engine_with_signals(
    folder: Path, *, attended: bool, watch: Watch | None = None
) -> AsyncIterator[tuple[Engine, SocketListener]]:
    """Yields a listening engine that SIGINT and SIGTERM stop, and closes it at the end."""
    async with listening_engine(folder, attended=attended, watch=watch) as (engine, listener):
        main_task = asyncio.current_task()
        assert main_task
        loop = asyncio.get_running_loop()
        for number in _STOP_SIGNALS:
            loop.add_signal_handler(number, main_task.cancel)
        survive_hangup()
        try:
            yield engine, listener
        except asyncio.CancelledError:
            pass
        finally:
            for number in _STOP_SIGNALS:
                loop.add_signal_handler(number, engine.stop)
            await engine.close()


def survive_hangup() -> None:
    """Keeps the process alive when its terminal closes.

    A handler, unlike ignoring the signal, is not passed on to commands.
    """
    signal.signal(signal.SIGHUP, lambda *_: None)
