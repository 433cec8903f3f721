"""`forge-tui eval`: starting and resuming evaluations."""

import asyncio
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from forge_tui.base.errors import ForgeError
from forge_tui.base.git import find_repo
from forge_tui.base.lines import Span
from forge_tui.base.text import count
from forge_tui.cli.batch import say, until_stopped, whole_number
from forge_tui.commands.evals import report_on
from forge_tui.commands.spec import Report
from forge_tui.evals.history import find_tasks
from forge_tui.evals.planning import Wishes, configure, endpoint
from forge_tui.evals.records import Configuration, Evaluation, Outcome
from forge_tui.evals.repositories import prefs_for
from forge_tui.evals.runner import Runner, exclusively
from forge_tui.evals.summary import label_of
from forge_tui.evals.tables import dollars, result_of
from forge_tui.evals.tasks import Task, load_suite
from forge_tui.models import Model
from forge_tui.models.engines import Engines
from forge_tui.pipeline.staffing import first_problem
from forge_tui.plain.output import complain, print_lines

_DEFAULTS = Wishes()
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
) -> Report:
    if task and from_history:
        raise ForgeError("--task picks built-in tasks, so it cannot go with --from-history.", "Use --limit.")
    most = whole_number("--limit", limit)
    wishes = Wishes(
        routes=route,
        models=model,
        repeats=whole_number("--repeats", repeats) or _DEFAULTS.repeats,
        budget=budget or _DEFAULTS.budget,
        jobs=whole_number("--jobs", jobs) or _DEFAULTS.jobs,
        from_history=from_history,
        trust=trust,
    )
    repo = find_repo(folder) if from_history else None
    tasks: list[Task] = [] if repo else [*load_suite(task)[:most]]
    configuration, warnings = configure(folder, wishes)
    say("\n".join(warnings), "warn")
    connected = _connect(configuration)
    if repo:
        say("Looking for commits whose tests went from red to green. This calls no model.")
        tasks += until_stopped(find_tasks(repo, configuration.prefs, most or _HISTORY_TASKS, say)) or []
        if not tasks:
            raise ForgeError("Stopped before the evaluation began.", "Nothing was spent.")
    configuration.tasks = [task.name for task in tasks]
    evaluation = Evaluation.create(configuration, tasks)
    with exclusively(evaluation):
        return _carry_on(evaluation, connected)


def resume(_folder: Path, evaluation: str | None, budget: float | None, jobs: str | None) -> Report:
    found = Evaluation.find(evaluation)
    configuration = found.configuration
    configuration.budget = budget or configuration.budget
    configuration.jobs = whole_number("--jobs", jobs) or configuration.jobs
    model = _connect(configuration)
    # Once any reply has come from elsewhere, the report must go on saying so.
    configuration.endpoint = configuration.endpoint or endpoint()
    with exclusively(found):
        found.save()
        return _carry_on(found, model)


def _carry_on(evaluation: Evaluation, model: Model) -> Report:
    configuration, planned = evaluation.configuration, len(evaluation.trials())

    def judged(outcome: Outcome) -> None:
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

    runner = Runner(evaluation, model, judged)
    say(
        f"Evaluation {evaluation.id}: {count(planned - len(runner.outcomes), 'run')} to go, {configuration.jobs} at a "
        f"time, up to {dollars(configuration.budget)} in all. Ctrl+C stops it, and it can be resumed."
    )
    until_stopped(work())
    is_whole = len(runner.outcomes) == planned
    if runner.halt:
        complain(runner.halt)
    elif runner.purse.is_empty and not is_whole:
        raised = f"forge-tui eval resume {evaluation.id} --budget {max(configuration.budget, runner.purse.spent) * 2:g}"
        say(f"The budget is spent. To raise it: {raised}", "warn")
    return report_on(evaluation)._replace(exit_code=0 if is_whole else _UNFINISHED)


def _spend(runner: Runner) -> str:
    return f"{dollars(runner.purse.spent)} of {dollars(runner.purse.budget)}"


def _status(text: str) -> None:
    """One line that is drawn over and over, on a terminal only."""
    with suppress(OSError):
        if sys.stderr.isatty():
            print(f"\r\x1b[K{text}", end="", file=sys.stderr, flush=True)


def _connect(configuration: Configuration) -> Model:
    engines = Engines()
    for model in configuration.models:
        if problem := first_problem(engines, prefs_for(configuration, model)):
            raise problem
    return engines
