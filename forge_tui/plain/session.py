"""The run that the REPL has open, and its link to an engine."""

import asyncio
import time
from collections.abc import Callable
from pathlib import Path

from forge_tui.base.display.styled_lines import Line, paragraph
from forge_tui.client.connection import EngineConnection
from forge_tui.history.index import CONVERSATION_KINDS
from forge_tui.journal import events as ev
from forge_tui.journal.fold import apply_event
from forge_tui.journal.orders import OpeningOrder, Order, Refused
from forge_tui.journal.state import Entry, RunState, UserEntry
from forge_tui.plain.progress import ProgressLines
from forge_tui.present.result import closing_lines


class ReplSession:
    """`tell` is called after every change, with the lines to print for it."""

    def __init__(self, root: Path, tell: Callable[[list[Line]], None]) -> None:
        self.state: RunState | None = None
        self._root, self._tell = root, tell
        self._starting = False
        self._link: EngineConnection | None = None
        self._listener: asyncio.Task[None] | None = None
        self._said = ""
        # An engine first sends the run from its start. That is folded in silence, up to this moment.
        self._known_until = 0.0
        self._incoming = RunState()
        self._progress: ProgressLines | None = None

    @property
    def is_live(self) -> bool:
        return self._starting or bool(self.state and self.state.status == "running")

    async def open(self, state: RunState | None, socket: str = "") -> None:
        """Another run, or none. A live one that is left goes on."""
        self.close()
        self.state, self._known_until = state, state.updated_at if state else 0
        if socket:
            self._follow(await EngineConnection.attach(socket))

    async def send(self, order: Order) -> None:
        if not self.is_live:
            self._known_until = time.time() - 0.001  # Events are dated to the millisecond.
        self._said = getattr(order, "request", "") or getattr(order, "text", "")
        link = self._link or self._follow(await EngineConnection.spawn(self._root))
        link.send(order)
        self._starting |= isinstance(order, OpeningOrder)

    def close(self) -> None:
        if self._link and self._listener:
            self._listener.cancel()
            self._link.close()
        self._link, self._starting = None, False

    def _follow(self, link: EngineConnection) -> EngineConnection:
        self._link, self._listener = link, asyncio.create_task(self._listen(link))
        return link

    async def _listen(self, link: EngineConnection) -> None:
        problem = "The engine stopped unexpectedly."
        try:
            async for batch in link.batches():
                self._tell([line for event in batch for line in self._take(event)])
        except (ValueError, KeyError):
            problem = "The engine sent a record that this version cannot follow."
        was_live = self.is_live
        if self.state and self.state.status == "running":
            apply_event(self.state, ev.RunPaused("environment", problem, ""))
        self.close()
        self._tell(paragraph(f"{problem} All that it recorded is kept; go on with /resume.", "bad") if was_live else [])

    def _take(self, event: ev.Event | Refused) -> list[Line]:
        if isinstance(event, Refused):
            self._starting = False
            return [*paragraph(event.message, "bad"), *paragraph(event.next_step)]
        if isinstance(event, ev.RunStarted):
            self._incoming, self._progress = RunState(), None
        state = self._incoming
        if not self._progress and event.at > self._known_until:
            self.state, self._progress = state, ProgressLines(state, hides=self._is_echo)
        apply_event(state, event)
        if not self._progress:
            return []
        self._known_until = max(self._known_until, event.at)
        self._starting &= not isinstance(event, ev.RunStarted | ev.RunResumed)
        lines = self._progress.lines_after(event)
        if isinstance(event, ev.RunCompleted) and state.kind not in CONVERSATION_KINDS:
            lines += [[], *closing_lines(state)]
        return lines

    def _is_echo(self, entry: Entry) -> bool:
        return isinstance(entry, UserEntry) and entry.text.strip() == self._said.strip()
