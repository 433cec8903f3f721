"""Follows a run in an engine: connects, folds its events into a state, and notices when the engine is gone."""

import asyncio
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Literal, NamedTuple

from forge_tui.client.connection import EngineConnection
from forge_tui.journal import events as ev
from forge_tui.journal.fold import apply_event
from forge_tui.journal.interruption import mark_interrupted
from forge_tui.journal.orders import CatchingUp, CaughtUp, EngineReply, OpeningOrder, Order, Refused
from forge_tui.journal.state import RunState

LossCause = Literal["stopped", "unreachable", "unreadable"]
_OPENING_EVENTS = (ev.RunStarted, ev.RunResumed)
_STREAMED_EVENTS = (ev.Streamed, ev.ToolPrinted)


class EngineLost(NamedTuple):
    """The last change that a client yields."""

    cause: LossCause
    problem: str
    was_starting: bool  # An order to start or resume a run had not been answered.
    was_running: bool


Change = ev.Event | Refused | CaughtUp | EngineLost


class RunFold:
    """Folds one run's events into its state. A front end that keeps less of them has a subclass."""

    def __init__(self, run_id: str) -> None:
        self.state = RunState(id=run_id)

    def apply(self, event: ev.Event) -> None:
        apply_event(self.state, event)


class RunClient:
    """One connection to an engine, and the state of the run that the engine has open.

    With a `socket` it attaches to the engine that listens there, and otherwise it starts one. Either happens once
    `changes` is iterated, and orders that are sent before then wait for it.

    An engine sends the past of a run whenever it takes one up, or is attached to. `state` stays as it was until all
    of that has been folded, and is then replaced, so no front end ever shows a run's past as news.
    """

    def __init__(
        self,
        root: Path,
        socket: str = "",
        state: RunState | None = None,
        *,
        new_fold: Callable[[str], RunFold] = RunFold,
        next_step_on_loss: str = "",
    ) -> None:
        """`state` is the run as it is already known. If the engine is lost, it pauses with `next_step_on_loss`."""
        self.state = state
        self.is_starting = False  # An order to start or resume a run has not been answered yet.
        self.is_attached = bool(socket)
        self._root, self._socket = root, socket
        self._new_fold, self._next_step_on_loss = new_fold, next_step_on_loss
        self._fold: RunFold | None = None
        self._is_catching_up = False
        self._connection: EngineConnection | None = None
        self._unsent: list[Order] = []
        self._has_tried_to_connect = asyncio.Event()

    @property
    def is_running(self) -> bool:
        return self.state is not None and self.state.status == "running"

    @property
    def is_live(self) -> bool:
        return self.is_starting or self.is_running

    def send(self, order: Order) -> None:
        if isinstance(order, OpeningOrder):
            self.is_starting = True
        if self._connection:
            self._connection.send(order)
        else:
            self._unsent.append(order)

    async def wait_until_sent(self) -> None:
        """Returns once no order waits for the connection any more."""
        await self._has_tried_to_connect.wait()

    def forget_run(self) -> None:
        """Drops the state. The engine stays connected, for the next run."""
        self.state = self._fold = None

    def close(self) -> None:
        """Closes the connection. A live run keeps going."""
        if self._connection:
            self._connection.close()

    async def changes(self, on_each: Callable[[Change], None] | None = None) -> AsyncIterator[list[Change]]:
        """Yields what has arrived together, once `state` holds all of it. The last list is `[EngineLost]`.

        `on_each` is for a reader that needs the state as it is after each single change.
        """
        try:
            connection = await self._connect()
            async for messages in connection.batches():
                batch = []
                for message in messages:
                    if change := self._take(message):
                        batch.append(change)
                        if on_each:
                            on_each(change)
                if batch:
                    yield batch
        except OSError as error:
            lost = self._lose_engine("unreachable", f"The engine cannot be reached: {error.strerror}.")
        except (ValueError, KeyError):
            lost = self._lose_engine("unreadable", "The engine sent a record that this version cannot follow.")
        else:
            lost = self._lose_engine("stopped", "The engine stopped unexpectedly.")
        if on_each:
            on_each(lost)
        yield [lost]

    async def _connect(self) -> EngineConnection:
        try:
            if self._socket:
                self._connection = await EngineConnection.attach(self._socket)
            else:
                self._connection = await EngineConnection.spawn(self._root)
        finally:
            self._has_tried_to_connect.set()
        while self._unsent:
            self._connection.send(self._unsent.pop(0))
        return self._connection

    def _take(self, message: ev.Event | EngineReply) -> Change | None:
        """Folds one message, and returns it if it is news."""
        if isinstance(message, Refused):
            self.is_starting = False
            return message
        if isinstance(message, CatchingUp):
            self._is_catching_up = True
            return None
        if isinstance(message, ev.RunStarted):
            self._fold = self._new_fold(message.run_id)
        if isinstance(message, CaughtUp):
            self._is_catching_up = False
        elif self._fold:
            self._fold.apply(message)
        if self._is_catching_up or not self._fold:
            return None
        self.state = self._fold.state
        if isinstance(message, _OPENING_EVENTS):
            self.is_starting = False
        return message

    def _lose_engine(self, cause: LossCause, problem: str) -> EngineLost:
        lost = EngineLost(cause, problem, self.is_starting, self.is_running)
        self.is_starting = False
        if self.state:
            mark_interrupted(self.state, self._next_step_on_loss, problem)
        self.close()
        return lost


def only_streams(changes: list[Change]) -> bool:
    """Whether all of them are pieces of a reply or of a command's output."""
    return all(isinstance(change, _STREAMED_EVENTS) for change in changes)
