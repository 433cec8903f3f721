"""The live runs that are not on screen. Their engines send the news, so nothing is polled."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from typing import TYPE_CHECKING

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Repo
from forge_tui.client.connection import EngineConnection
from forge_tui.journal import events as ev
from forge_tui.journal.fold import apply_event
from forge_tui.journal.orders import Refused
from forge_tui.journal.state import RunState
from forge_tui.ui.state.compact_state import LiveFold

if TYPE_CHECKING:
    from forge_tui.ui.state.replay import OpenedJournal


class RunWatcher:
    def __init__(self, repo: Repo, tell: Callable[[RunState], None]) -> None:
        self._repo, self._tell = repo, tell
        self._watches: dict[str, asyncio.Task[None]] = {}
        self._looks: list[asyncio.Task[OpenedJournal]] = []

    def watch(self, run_id: str) -> None:
        """Until that run comes to rest."""
        from forge_tui.ui.state.replay import read_run  # Kept off the start-up path.

        if run_id not in self._watches or self._watches[run_id].done():
            self._looks.append(look := asyncio.create_task(asyncio.to_thread(read_run, self._repo, run_id)))
            self._watches[run_id] = asyncio.create_task(self._watch(look))

    async def first_update(self) -> None:
        """Returns once something has been told of every run that is watched."""
        looks, self._looks = self._looks, []
        await asyncio.gather(*looks, return_exceptions=True)

    def forget(self, run_id: str) -> None:
        if watch := self._watches.pop(run_id, None):
            watch.cancel()

    def close(self) -> None:
        for run_id in list(self._watches):
            self.forget(run_id)

    async def _watch(self, look: "Awaitable[OpenedJournal]") -> None:
        feed = LiveFold()
        with suppress(ForgeError, OSError, ValueError, KeyError):  # Opening that run says what is wrong with it.
            recording, socket = await look
            feed.state = recording.state
            if socket:
                self._tell(feed.state)
                await self._listen(socket, feed)
        if state := feed.state:
            if state.status == "running":
                apply_event(state, ev.RunPaused("environment", "The run was interrupted.", "", at=state.updated_at))
            self._tell(state)

    async def _listen(self, socket: str, feed: LiveFold) -> None:
        with closing(await EngineConnection.attach(socket)) as link:
            async for batch in link.batches():
                for event in batch:
                    if not isinstance(event, Refused):
                        feed.take(event)
                if feed.state and feed.is_current:
                    if feed.state.status != "running":
                        return
                    if not all(isinstance(event, ev.Streamed | ev.ToolPrinted) for event in batch):
                        self._tell(feed.state)
