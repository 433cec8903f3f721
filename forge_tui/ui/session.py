"""The run that the cockpit shows, and its link to an engine. Nothing here knows a widget."""

import asyncio
from collections.abc import Callable

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import Repo
from forge_tui.runs import events as ev
from forge_tui.runs.fold import apply
from forge_tui.runs.link import EngineLink
from forge_tui.runs.orders import Order, Refused, ResumeRun, StartRun
from forge_tui.runs.state import RunState
from forge_tui.runs.store import RunStore


def look_up_run(repo: Repo, name: str | None) -> tuple[RunState, str]:
    """Its state, and its engine's socket if it is live. Blocks."""
    store = RunStore(repo)
    run_id = store.find(name)
    state, holder = store.load(run_id), store.holder(run_id)
    if holder and state.status == "running":
        return state, holder.socket
    return store.load(run_id) if state.status == "running" else state, ""


class Session:
    def __init__(self, repo: Repo, changed: Callable[[bool], None], refused: Callable[[ForgeError, str], None]) -> None:
        """`changed` is told whether the change is urgent; `refused` gets back the words that were not taken."""
        self.repo = repo
        self.state: RunState | None = None
        self.runs: dict[str, RunState] = {}  # All that were shown since the cockpit opened.
        self.starting = False  # An order to start or resume is on its way.
        self.changed, self._refused = changed, refused
        self._untaken: list[str] = []
        self._outbox: list[Order] = []
        self._link: EngineLink | None = None
        self._listener: asyncio.Task[None] | None = None

    @property
    def is_live(self) -> bool:
        return self.starting or bool(self.state and self.state.status == "running")

    @property
    def farewell(self) -> str:
        """What to print once the screen is gone."""
        if self.is_live:
            return "The run keeps going. To come back to it: forge-tui --continue"
        if self.state and self.state.status != "completed":
            return "The run is paused, and its work is kept. To come back to it: forge-tui --continue"
        return ""

    def connect(self, socket: str = "") -> None:
        """To the engine that listens at `socket`, or else to a new one."""
        self._listener = self._listener or asyncio.create_task(self._listen(socket))

    def disconnect(self) -> None:
        """A live run keeps going."""
        if self._listener:
            self._listener.cancel()
        if self._link:
            self._link.close()
        self._listener = self._link = None

    def open(self, state: RunState | None, socket: str = "") -> None:
        """Shows another run, or none. Give `socket` if that run is live."""
        if self.is_live or socket:
            self.disconnect()
        self.starting, self._untaken = False, []
        self._show(state)
        if socket:
            self.connect(socket)
        self.changed(True)

    def send(self, order: Order, typed: str = "") -> None:
        self.starting |= isinstance(order, StartRun | ResumeRun)
        if typed:
            self._untaken.append(typed)
        if self._link:
            self._link.send(order)
        else:
            self._outbox.append(order)
            self.connect()
        self.changed(True)

    def _show(self, state: RunState | None) -> None:
        self.state = state
        if state:
            self.runs[state.id] = state

    async def _listen(self, socket: str) -> None:
        problem = "The engine stopped unexpectedly."
        try:
            link = self._link = await (EngineLink.attach(socket) if socket else EngineLink.spawn(self.repo.root))
            while self._outbox:
                link.send(self._outbox.pop(0))
            async for batch in link.batches():
                self._take(batch)
        except OSError as error:
            problem = f"The engine cannot be reached: {error.strerror}."
        except (ValueError, KeyError):
            problem = "The engine sent a record that this cockpit cannot follow."
        self._lose_engine(problem)

    def _take(self, batch: list[ev.Event | Refused]) -> None:
        urgent = bool(self.state and self.state.waiting)  # The first words of a reply.
        for event in batch:
            if isinstance(event, Refused):
                self._give_back(ForgeError(event.message, event.next_step))
                continue
            if isinstance(event, ev.RunStarted):
                self._show(RunState(id=event.run_id))
            if isinstance(event, ev.RunStarted | ev.RunResumed):
                self.starting = False
            if isinstance(event, ev.RunStarted | ev.RunResumed | ev.Steered | ev.Answered):
                self._untaken.clear()
            if self.state:
                apply(self.state, event)
            urgent |= not isinstance(event, ev.Streamed | ev.ToolPrinted)
        self.changed(urgent)

    def _give_back(self, error: ForgeError) -> None:
        words, self._untaken, self.starting = "\n".join(self._untaken), [], False
        self._refused(error, words)

    def _lose_engine(self, problem: str) -> None:
        self._listener = None
        self._outbox.clear()
        if self.starting or self._untaken:
            self._give_back(ForgeError(problem, "Try again. If it happens again, /doctor may tell why."))
        if self.state and self.is_live:
            next_step = "All that it recorded is kept, and Ctrl+G carries on from there."
            apply(self.state, ev.RunPaused("environment", problem, next_step, at=self.state.updated_at))
        self.disconnect()
        self.changed(True)
