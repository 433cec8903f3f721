"""Many runs at a time under one budget, as an evaluation and the queue have them."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Hashable, Iterable

from forge_tui.base.errors import ForgeError
from forge_tui.engine.engine import Engine
from forge_tui.journal.events import Usage
from forge_tui.journal.orders import Order
from forge_tui.journal.reservations import SpendReservation
from forge_tui.journal.state import RunState
from forge_tui.providers import HistoryRefused, ModelRequest, Provider
from forge_tui.providers.reply import StreamingReply


class BatchBudget:
    """Adds up what a batch's finished and open runs have spent, against one cap in USD."""

    def __init__(self, budget: float, unpriced_tokens_per_usd: int, settled: float = 0) -> None:
        self.budget = budget
        self.open_runs: dict[Hashable, RunState] = {}
        self.settled = settled
        self.holds: list[SpendReservation] = []
        self.width = 1  # How many runs go at a time.
        self._rate = unpriced_tokens_per_usd

    @property
    def spent(self) -> float:
        return self.settled + sum(map(self.charge_for, self.open_runs.values()))

    @property
    def is_empty(self) -> bool:
        return self.spent >= self.budget

    def charge_for(self, state: RunState) -> float:
        return state.cost + state.unpriced_tokens / self._rate

    def settle(self, key: Hashable) -> None:
        self.settled += self.charge_for(self.open_runs.pop(key))


class RunPool:
    """Runs jobs a few at a time until they are done or the budget is spent. Cancel `run_all` to stop."""

    def __init__(self, batch_budget: BatchBudget) -> None:
        self.batch_budget = batch_budget
        self.running = 0
        self.halt: ForgeError | OSError | None = None  # Trouble that every further run would meet too.

    async def run_all(self, jobs: Iterable[Callable[[], Awaitable[None]]], at_a_time: int) -> None:
        waiting = deque(jobs)
        self.batch_budget.width = min(at_a_time, len(waiting))
        async with asyncio.TaskGroup() as workers:
            for _ in range(at_a_time):
                workers.create_task(self._work(waiting))

    async def _work(self, waiting: deque[Callable[[], Awaitable[None]]]) -> None:
        while waiting and not self.batch_budget.is_empty and not self.halt:
            self.running += 1
            try:
                await waiting.popleft()()
            except (ForgeError, OSError) as error:
                self.halt = self.halt or error
            finally:
                self.running -= 1


class ProviderDown(ForgeError):
    """The provider is failing, so every further run of the batch would too."""


class MeteredModel:
    """One run's use of the shared model and budget. Set it as the run's `spending.shared` when the run opens.

    `set_aside` is called when the run halts for no fault of its own.
    """

    def __init__(self, model: Provider, batch_budget: BatchBudget, set_aside: Callable[[], None]) -> None:
        self._model, self._batch_budget, self._set_aside = model, batch_budget, set_aside
        self._is_down = False  # The provider failed the latest request.

    @property
    def budget(self) -> float:
        return self._batch_budget.budget

    @property
    def spent(self) -> float:
        return self._batch_budget.spent

    @property
    def holds(self) -> list[SpendReservation]:
        return self._batch_budget.holds

    @property
    def width(self) -> int:
        return self._batch_budget.width

    def set_aside(self) -> None:
        self._set_aside()

    def note_provider_down(self) -> None:
        self._is_down = True

    async def drive(self, engine: Engine, order: Order) -> None:
        """Gives the engine the order, and waits until its run stops.

        `engine` must have been given this as its model, and is closed afterwards.
        """
        try:
            await engine.handle_order(order)
            await engine.finish()
        finally:
            if engine.is_busy:
                self._set_aside()
            await engine.close()
        if self._is_down and engine.run and (state := engine.run.state).cause == "environment":
            self._set_aside()
            raise ProviderDown(state.message, state.next_step)

    def candidates(self, wanted: list[str]) -> list[str]:
        return self._model.candidates(wanted)

    async def stream(self, request: ModelRequest, reply: StreamingReply) -> None:
        self._is_down = False
        try:
            await self._model.stream(request, reply)
        except ForgeError as error:
            self._is_down = not isinstance(error, HistoryRefused)
            raise

    def cost(self, model: str, usage: Usage) -> float | None:
        return self._model.cost(model, usage)

    async def close(self) -> None:
        """Does nothing, since the model is closed by whoever shares it out."""
