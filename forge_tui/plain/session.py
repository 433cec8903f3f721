"""The run that the REPL has open, and the lines that its changes print."""

from collections.abc import Callable

from forge_tui.base.display.styled_lines import Line, paragraph
from forge_tui.base.git import Repo
from forge_tui.client.run_client import Change, EngineLost, RunClient
from forge_tui.client.session import RunSession
from forge_tui.history.index import CONVERSATION_KINDS
from forge_tui.journal import events as ev
from forge_tui.journal.orders import CaughtUp, Order, Refused
from forge_tui.journal.state import Entry, RunState, UserEntry
from forge_tui.plain.progress import ProgressLines
from forge_tui.present.result import closing_lines


class ReplSession(RunSession):
    """Turns the open run's changes into lines, and calls `tell` with them after every change."""

    def __init__(self, repo: Repo, tell: Callable[[list[Line]], None]) -> None:
        super().__init__(repo)
        self._tell = tell
        self._last_words = ""  # They are on screen as they were typed, so they are not printed again.
        self._progress = ProgressLines(RunState())

    def open(self, state: RunState | None, socket: str = "") -> None:
        """Opens another run, or none. A live one that is left goes on."""
        self.disconnect()
        self.state = state
        if socket:
            self.connect(socket)

    def leave(self) -> None:
        self.open(None)

    def send(self, order: Order, typed: str = "") -> None:
        self._last_words = getattr(order, "request", "") or getattr(order, "text", "")
        super().send(order)

    async def wait_until_sent(self) -> None:
        """Returns once every order has left, so that quitting now loses none."""
        if self._client:
            await self._client.wait_until_sent()

    def _new_client(self, socket: str) -> RunClient:
        return RunClient(self.repo.root, socket, self.state if socket else None)

    async def _follow(self, client: RunClient) -> None:
        lines: list[Line] = []
        async for _ in client.changes(lambda change: lines.extend(self._lines_for(change, client))):
            self._tell(lines.copy())
            lines.clear()

    def _lines_for(self, change: Change, client: RunClient) -> list[Line]:
        if isinstance(change, Refused):
            return [*paragraph(change.message, "bad"), *paragraph(change.next_step)]
        if isinstance(change, EngineLost):
            if not (change.was_starting or change.was_running):
                return []
            return paragraph(f"{change.problem} All that it recorded is kept; go on with /resume.", "bad")
        state = client.state
        assert state
        if isinstance(change, CaughtUp):
            # An attached run may have gone on since it was shown. Any other run's past is not printed.
            shown = self.state if self.state and client.is_attached else state
            self._start_printing(state, min(len(shown.entries), len(state.entries)))
            return self._progress.settled_lines()
        if isinstance(change, ev.RunStarted):
            self._start_printing(state, 0)
        lines = self._progress.lines_after(change)
        if isinstance(change, ev.RunCompleted) and state.kind not in CONVERSATION_KINDS:
            lines += [[], *closing_lines(state)]
        return lines

    def _start_printing(self, state: RunState, first_entry: int) -> None:
        self.state = state
        self._progress = ProgressLines(state, hides=self._is_echo, first_entry=first_entry)

    def _is_echo(self, entry: Entry) -> bool:
        return isinstance(entry, UserEntry) and entry.text.strip() == self._last_words.strip()
