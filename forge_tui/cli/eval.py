"""`forge-tui eval`: starting and resuming evaluations."""

import asyncio
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from forge_tui.base.display.styled_lines import Span
from forge_tui.base.errors import ForgeError
from forge_tui.base.git import find_repo
from forge_tui.base.text import count
from forge_tui.cli.long_running import parse_whole_number, print_status, run_until_signal
from forge_tui.commands.handlers.evals import evaluation_report
from forge_tui.commands.spec import CommandReport
from forge_tui.evals.configure import EvalOptions, configure, endpoint
from forge_tui.evals.history_tasks import find_tasks
from forge_tui.evals.reports.summary import label_of
from forge_tui.evals.reports.tables import dollars, result_of
from forge_tui.evals.runner import EvalRunner, evaluation_lock
from forge_tui.evals.store import EvalConfiguration, Evaluation, TrialOutcome
from forge_tui.evals.tasks import EvalTask, load_suite
from forge_tui.evals.trial_repo import prefs_for
from forge_tui.pipeline.model_selection import executor_provider_error
from forge_tui.plain.output import print_error, print_lines
from forge_tui.providers import Provider
from forge_tui.providers.pool import ProviderPool

_DEFAULTS = EvalOptions()
_HISTORY_TASKS = 10
_UNFINISHED = 3


def evaluate(
    folder: Path,
    route: Sequence[str],
    model: Sequence[str],
    task: Sequence[str],
    from_history: bool,
    limit: str | None,
    repeats: str | None,
    budget: float | None,
    jobs: str | None,
    trust: bool,
) -> CommandReport:
    if task and from_history:
        raise ForgeError("--task picks built-in tasks, so it cannot go with --from-history.", "Use --limit.")
    most = parse_whole_number("--limit", limit)
    eval_options = EvalOptions(
        routes=route,
        models=model,
        repeats=parse_whole_number("--repeats", repeats) or _DEFAULTS.repeats,
        budget=budget or _DEFAULTS.budget,
        jobs=parse_whole_number("--jobs", jobs) or _DEFAULTS.jobs,
        from_history=from_history,
        trust=trust,
    )
    repo = find_repo(folder) if from_history else None
    tasks: list[EvalTask] = [] if repo else [*load_suite(task)[:most]]
    configuration, warnings = configure(folder, eval_options)
    print_status("\n".join(warnings), "warn")
    connected = _connect(configuration)
    if repo:
        print_status("Looking for commits whose tests went from red to green. This calls no model.")
        tasks += run_until_signal(find_tasks(repo, configuration.prefs, most or _HISTORY_TASKS, print_status)) or []
        if not tasks:
            raise ForgeError("Stopped before the evaluation began.", "Nothing was spent.")
    configuration.tasks = [task.name for task in tasks]
    evaluation = Evaluation.create(configuration, tasks)
    with evaluation_lock(evaluation):
        return _carry_on(evaluation, connected)


def resume(_folder: Path, evaluation: str | None, budget: float | None, jobs: str | None) -> CommandReport:
    found = Evaluation.find(evaluation)
    configuration = found.configuration
    configuration.budget = budget or configuration.budget
    configuration.jobs = parse_whole_number("--jobs", jobs) or configuration.jobs
    model = _connect(configuration)
    # Once any reply has come from elsewhere, the report must go on saying so.
    configuration.endpoint = configuration.endpoint or endpoint()
    with evaluation_lock(found):
        found.save()
        return _carry_on(found, model)


def _carry_on(evaluation: Evaluation, model: Provider) -> CommandReport:
    configuration, planned = evaluation.configuration, len(evaluation.trials())

    def judged(outcome: TrialOutcome) -> None:
        _status("")
        line = [
            Span(f"{len(runner.outcomes):>{len(str(planned))}}/{planned} ", "muted"),
            Span(f"{outcome.task} · {label_of(configuration, outcome.model, outcome.route)} "),
            Span(result_of(outcome), "good" if outcome.success else "bad"),
            Span(f" · {count(outcome.steps, 'step')} · {outcome.seconds:.0f} s · {_spend(runner)}", "muted"),
        ]
        print_lines([line], to_stderr=True)

    async def work() -> None:
        working = asyncio.ensure_future(runner.run())
        try:
            while not (await asyncio.wait([working], timeout=1))[0]:
                _status(f"{len(runner.outcomes)}/{planned} judged · {runner.running} running · {_spend(runner)}")
        finally:
            working.cancel()
            with suppress(asyncio.CancelledError):
                await working
            _status("")
            await model.close()

    runner = EvalRunner(evaluation, model, judged)
    print_status(
        f"Evaluation {evaluation.id}: {count(planned - len(runner.outcomes), 'run')} to go, {configuration.jobs} at a "
        f"time, up to {dollars(configuration.budget)} in all. Ctrl+C stops it, and it can be resumed."
    )
    run_until_signal(work())
    is_whole = len(runner.outcomes) == planned
    if runner.halt:
        print_error(runner.halt)
    elif runner.batch_budget.is_empty and not is_whole:
        doubled = max(configuration.budget, runner.batch_budget.spent) * 2
        raised = f"forge-tui eval resume {evaluation.id} --budget {doubled:g}"
        print_status(f"The budget is spent. To raise it: {raised}", "warn")
    return evaluation_report(evaluation)._replace(exit_code=0 if is_whole else _UNFINISHED)


def _spend(runner: EvalRunner) -> str:
    return f"{dollars(runner.batch_budget.spent)} of {dollars(runner.batch_budget.budget)}"


def _status(text: str) -> None:
    """Replaces the status line, if stderr is a terminal."""
    with suppress(OSError):
        if sys.stderr.isatty():
            print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)


def _connect(configuration: EvalConfiguration) -> Provider:
    providers = ProviderPool()
    for model in configuration.models:
        if problem := executor_provider_error(providers, prefs_for(configuration, model)):
            raise problem
    return providers
