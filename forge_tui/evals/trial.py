"""One run of one task, from a clean repository to its outcome. Every step can be repeated after a crash."""

import asyncio
import shutil
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from forge_tui.base.display.styled_lines import plain_text
from forge_tui.base.files import write_atomically
from forge_tui.base.git import Repo
from forge_tui.base.threads import in_thread
from forge_tui.batch.pool import BatchBudget, MeteredModel
from forge_tui.engine.engine import Engine
from forge_tui.evals.history_tasks import judge_tree
from forge_tui.evals.judging import TrialVerdict, judge_answer, judge_files
from forge_tui.evals.metrics import TRANSCRIPT, measure
from forge_tui.evals.store import Evaluation, Trial, TrialOutcome
from forge_tui.evals.tasks import EvalTask, Files, HistoryTask
from forge_tui.evals.trial_repo import create_trial_repo, remove_trial_repo
from forge_tui.gate.trees import Trees
from forge_tui.history.index import read_run
from forge_tui.journal import events as ev
from forge_tui.journal.file import JOURNAL_FILE, read_journal
from forge_tui.journal.live_run import EventWatcher, LiveRun
from forge_tui.journal.orders import Order, ResumeRun, StartRun
from forge_tui.journal.questions import Answer, Approval, Query, ShipOffer
from forge_tui.journal.state import RunState
from forge_tui.journal.store import RunStore
from forge_tui.present.result import last_answer
from forge_tui.present.transcript import entry_lines
from forge_tui.providers import Provider
from forge_tui.sandbox.backend import find_sandbox
from forge_tui.sandbox.shell import Shell

_REFUSAL = Answer("reject", "Nobody is here to approve this. Do without it.")


class TrialRunner:
    """Runs one task once and judges the result."""

    def __init__(self, evaluation: Evaluation, trial: Trial, task: EvalTask, batch_budget: BatchBudget) -> None:
        self._evaluation, self._trial, self._task, self._batch_budget = evaluation, trial, task, batch_budget
        self._place = evaluation.place_of(trial.number)
        root = self._place / "repository" / task.project
        self._repo = Repo(root, root / ".git")
        self._store = RunStore(self._repo)
        # Tells a pause of our making, which is resumed, from the run's own ending, which is judged.
        self._interrupted = self._place / "interrupted"
        for run_id in self._store.ids():
            batch_budget.open_runs[trial.number] = read_journal(self._store.folder / run_id)

    async def finish(self, model: Provider) -> TrialOutcome | None:
        """Runs the trial to its outcome, or to None if the budget ran out first. Raises if the provider is down."""
        if order := await self._next_order():
            metered = MeteredModel(model, self._batch_budget, self._interrupted.touch)
            await metered.drive(
                Engine(self._repo.root, partial(self._open, metered), attended=True, model=metered), order
            )
            if self._interrupted.exists():
                return None
        run = await in_thread(read_run, self._store, self._batch_budget.open_runs[self._trial.number].id)
        tree = await in_thread(self._tree_left_by, run.state)
        verdict = await self._judge(run.state, tree)
        place = self._place.relative_to(self._evaluation.folder).as_posix()
        outcome = measure(self._trial, self._task, run, verdict, self._batch_budget.charge_for(run.state), place)
        await in_thread(self._keep, run.state, tree, outcome)
        self._batch_budget.settle(self._trial.number)
        return outcome

    async def _next_order(self) -> Order | None:
        if state := self._batch_budget.open_runs.get(self._trial.number):
            goes_on = state.status == "running" or (state.status == "paused" and self._interrupted.exists())
            return ResumeRun(state.id) if goes_on else None
        configuration, task = self._evaluation.configuration, self._task
        await in_thread(create_trial_repo, self._repo, task, configuration, self._trial.model)
        cap = configuration.prefs.budget.task_usd
        options = ev.Options(
            route=self._trial.route, ship="branch", approve="safe", budget=cap, trust=True, isolated=True
        )
        return StartRun("ask" if task.kind == "ask" else "task", task.request, options)

    def _open(self, metered: MeteredModel, run: LiveRun) -> EventWatcher:
        run.spending.shared = metered
        self._batch_budget.open_runs[self._trial.number] = run.state

        def stand_in(event: ev.Event, _line: bytes) -> None:
            """For the absent person. A plan is approved. An early offer to ship is withdrawn when the checks end."""
            if isinstance(event, ev.RunStarted | ev.RunResumed):
                self._interrupted.unlink(missing_ok=True)
            elif isinstance(event, ev.Asked) and not isinstance(event.question, ShipOffer):
                answers: dict[type, Answer] = {Approval: _REFUSAL, Query: Answer("reply")}
                answer = answers.get(type(event.question), Answer("approve"))
                asyncio.get_running_loop().call_soon(run.answer, event.question.id, answer)

        return stand_in

    def _tree_left_by(self, state: RunState) -> str:
        """Returns the tree of a run's work, which is on its branch however the run ended."""
        git, branch = self._repo.git, state.task.place.branch if state.task else ""
        return git.resolve(f"refs/heads/{branch}^{{tree}}") or git.resolve("HEAD^{tree}")

    async def _judge(self, state: RunState, tree: str) -> TrialVerdict:
        task = self._task
        if isinstance(task, HistoryTask):
            return await judge_tree(task, self._evaluation.configuration.prefs, self._repo, tree)
        if task.kind == "ask":
            return judge_answer(task, last_answer(state) if state.status == "completed" else "")
        with TemporaryDirectory(dir=self._place) as name:
            scratch = Path(name)
            files = await in_thread(self._files_of, tree, scratch)
            shell = Shell(self._repo, await in_thread(find_sandbox), scratch / "logs")
            try:
                return await judge_files(task, files, shell, scratch)
            finally:
                await shell.close()

    def _files_of(self, tree: str, scratch: Path) -> Files:
        trees = Trees(self._repo, scratch / "objects.git")
        return {path: trees.read(tree, path) for path in trees.paths(tree)}

    def _keep(self, state: RunState, tree: str, outcome: TrialOutcome) -> None:
        shutil.copyfile(self._store.folder / state.id / JOURNAL_FILE, self._place / JOURNAL_FILE)
        said = plain_text(line for entry in state.entries for line in entry_lines(entry, detailed=True))
        ending = f"failed ({outcome.failure}). {outcome.detail}" if outcome.failure else "passed."
        write_atomically(self._place / TRANSCRIPT, f"{said}\n\nThe hidden checks {ending}\n")
        diff = self._repo.git.raw("diff-tree", "-p", "HEAD", tree, "--", ":(exclude).gsd")
        write_atomically(self._place / "change.diff", diff)
        self._evaluation.record(outcome)
        remove_trial_repo(self._repo)
