"""Runs whatever an evaluation still lacks, several at a time."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import AbstractContextManager

from filelock import FileLock, Timeout

from forge_tui.agent.limits import LoopTerms
from forge_tui.base.errors import ForgeError
from forge_tui.evals.purse import Purse
from forge_tui.evals.records import Evaluation, Outcome
from forge_tui.evals.trial import TrialRun
from forge_tui.models import Model
from forge_tui.prefs.contracts import Contracts


class Runner:
    """Cancel `run` to stop. `on_outcome` is called as each run is judged. Hold `exclusively` from before it is made."""

    def __init__(self, evaluation: Evaluation, model: Model, on_outcome: Callable[[Outcome], None]) -> None:
        self.outcomes = evaluation.outcomes()
        terms = Contracts(evaluation.folder).load("loop", LoopTerms).terms
        self.purse = Purse(evaluation.configuration.budget, terms.unpriced_tokens_per_usd, self.outcomes)
        self.running = 0
        self.halt: ForgeError | OSError | None = None  # Trouble that every further run would meet too.
        self._evaluation, self._model, self._on_outcome = evaluation, model, on_outcome
        tasks, done = evaluation.tasks(), {outcome.number for outcome in self.outcomes}
        waiting = (trial for trial in evaluation.trials() if trial.number not in done)
        self._waiting = deque(TrialRun(evaluation, trial, tasks[trial.task], self.purse) for trial in waiting)

    async def run(self) -> None:
        try:
            async with asyncio.TaskGroup() as workers:
                for _ in range(self._evaluation.configuration.jobs):
                    workers.create_task(self._work())
        finally:
            self._evaluation.note_spent(self.purse.spent)

    async def _work(self) -> None:
        while self._waiting and not self.purse.is_empty and not self.halt:
            self.running += 1
            try:
                outcome = await self._waiting.popleft().finish(self._model)
            except (ForgeError, OSError) as error:
                self.halt, outcome = self.halt or error, None
            finally:
                self.running -= 1
            if outcome:
                self.outcomes.append(outcome)
                self._on_outcome(outcome)


def exclusively(evaluation: Evaluation) -> AbstractContextManager[object]:
    try:
        return FileLock(evaluation.folder / "lock").acquire(blocking=False)
    except Timeout:
        raise ForgeError(
            f"Evaluation {evaluation.id} is already going.", "See how far it is with `forge-tui eval report`."
        ) from None
