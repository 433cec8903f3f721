"""The one budget that all of an evaluation's runs draw on."""

from collections.abc import Callable

from forge_tui.base.errors import ForgeError, Pause
from forge_tui.evals.records import Outcome
from forge_tui.models import HistoryRefused, Model, Request
from forge_tui.models.reply import Reply
from forge_tui.runs.events import Usage
from forge_tui.runs.state import RunState


class Purse:
    def __init__(self, budget: float, unpriced_tokens_per_usd: int, outcomes: list[Outcome]) -> None:
        self.budget = budget
        self.open_runs: dict[int, RunState] = {}
        self._rate = unpriced_tokens_per_usd
        self._settled = sum(outcome.charged_usd for outcome in outcomes)

    @property
    def spent(self) -> float:
        return self._settled + sum(map(self.charge_for, self.open_runs.values()))

    @property
    def is_empty(self) -> bool:
        return self.spent >= self.budget

    def charge_for(self, state: RunState) -> float:
        return state.cost + state.unpriced_tokens / self._rate

    def settle(self, outcome: Outcome) -> None:
        del self.open_runs[outcome.number]
        self._settled += outcome.charged_usd


class Metered:
    """One run's use of the shared model. `on_empty` is called before the run is paused for lack of money."""

    def __init__(self, model: Model, purse: Purse, on_empty: Callable[[], None]) -> None:
        self.is_down = False  # The provider failed the latest request, which is no fault of the route or the model.
        self._model, self._purse, self._on_empty = model, purse, on_empty

    def candidates(self, wanted: list[str]) -> list[str]:
        return self._model.candidates(wanted)

    async def stream(self, request: Request, reply: Reply) -> None:
        if self._purse.is_empty:
            self._on_empty()
            raise Pause("budget_exhausted", "The evaluation's budget is spent.", "It goes on when that is raised.")
        self.is_down = False
        try:
            await self._model.stream(request, reply)
        except ForgeError as error:
            self.is_down = not isinstance(error, HistoryRefused)
            raise

    def cost(self, model: str, usage: Usage) -> float | None:
        return self._model.cost(model, usage)

    async def close(self) -> None:
        """The model is closed by whoever shares it out."""
