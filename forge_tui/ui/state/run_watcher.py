"""The live runs that are not on screen. Their engines send the news, so nothing is polled."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import closing
from typing import TYPE_CHECKING

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Repo
from forge_tui.client.run_client import RunClient, only_streams
from forge_tui.journal.interruption import mark_interrupted
from forge_tui.journal.state import RunState
from forge_tui.ui.state.compact_state import CompactFold

if TYPE_CHECKING:
    from forge_tui.ui.state.replay import OpenedJournal


class RunWatcher:
    """Follows live runs, and calls `tell` with the state of one whenever it changes."""

    def __init__(self, repo: Repo, tell: Callable[[RunState], None]) -> None:
        self._repo, self._tell = repo, tell
        self._watches: dict[str, asyncio.Task[None]] = {}
        self._readings: list[asyncio.Task[OpenedJournal]] = []

    def watch(self, run_id: str) -> None:
        """Follows that run until it comes to rest."""
        from forge_tui.ui.state.replay import read_run  # Kept off the start-up path.

        if run_id not in self._watches or self._watches[run_id].done():
            reading = asyncio.create_task(asyncio.to_thread(read_run, self._repo, run_id))
            self._readings.append(reading)
            self._watches[run_id] = asyncio.create_task(self._watch(reading))

    async def first_update(self) -> None:
        """Returns once something has been told of every run that is watched."""
        readings, self._readings = self._readings, []
        await asyncio.gather(*readings, return_exceptions=True)

    def forget(self, run_id: str) -> None:
        if watch := self._watches.pop(run_id, None):
            watch.cancel()

    def close(self) -> None:
        for run_id in list(self._watches):
            self.forget(run_id)

    async def _watch(self, reading: "Awaitable[OpenedJournal]") -> None:
        try:
            recording, socket = await reading
        except (ForgeError, OSError, ValueError, KeyError):
            return  # Opening that run says what is wrong with it.
        if not socket:
            mark_interrupted(recording.state)
        self._tell(recording.state)
        if socket:
            await self._follow(RunClient(self._repo.root, socket, recording.state, new_fold=CompactFold))

    async def _follow(self, client: RunClient) -> None:
        with closing(client):
            async for changes in client.changes():
                if client.state and not only_streams(changes):
                    self._tell(client.state)
                if not client.is_live:
                    return
