"""Runs whatever an evaluation still lacks, several at a time."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import partial

from filelock import FileLock, Timeout

from forge_tui.agent.limits import LoopTerms
from forge_tui.base.errors import ForgeError
from forge_tui.batch.pool import BatchBudget, RunPool
from forge_tui.evals.store import Evaluation, TrialOutcome
from forge_tui.evals.trial import TrialRunner
from forge_tui.prefs.contracts import Contracts
from forge_tui.providers import Provider


class EvalRunner(RunPool):
    """Runs an evaluation's missing trials.

    Cancel `run` to stop. `on_outcome` is called as each run is judged. Hold `exclusively` from before it is made.
    """

    def __init__(self, evaluation: Evaluation, model: Provider, on_outcome: Callable[[TrialOutcome], None]) -> None:
        self.outcomes = evaluation.outcomes()
        terms = Contracts(evaluation.folder).load("loop", LoopTerms).terms
        charged = sum(outcome.charged_usd for outcome in self.outcomes)
        super().__init__(BatchBudget(evaluation.configuration.budget, terms.unpriced_tokens_per_usd, charged))
        self._evaluation, self._model, self._on_outcome = evaluation, model, on_outcome
        tasks, done = evaluation.tasks(), {outcome.number for outcome in self.outcomes}
        waiting = (trial for trial in evaluation.trials() if trial.number not in done)
        self._waiting = [TrialRunner(evaluation, trial, tasks[trial.task], self.batch_budget) for trial in waiting]

    async def run(self) -> None:
        trials = [partial(self._finish, trial) for trial in self._waiting]
        try:
            await self.run_all(trials, self._evaluation.configuration.jobs)
        finally:
            self._evaluation.note_spent(self.batch_budget.spent)

    async def _finish(self, trial: TrialRunner) -> None:
        if outcome := await trial.finish(self._model):
            self.outcomes.append(outcome)
            self._on_outcome(outcome)


def evaluation_lock(evaluation: Evaluation) -> AbstractContextManager[object]:
    try:
        return FileLock(evaluation.folder / "lock").acquire(blocking=False)
    except Timeout:
        raise ForgeError(
            f"Evaluation {evaluation.id} is already going.", "See how far it is with `forge-tui eval report`."
        ) from None
