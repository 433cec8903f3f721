"""An evaluation's results in numbers. This is the JSON report, and what the others are drawn from."""

from collections import Counter, defaultdict
from collections.abc import Callable
from statistics import fmean

from msgspec import Struct

from forge_tui.base.text import count
from forge_tui.evals.reports import intervals
from forge_tui.evals.reports.intervals import IntervalEstimate
from forge_tui.evals.store import EvalConfiguration, Evaluation, FailureKind, TrialOutcome

MEANS = (
    *("steps", "tool_calls", "calls_to_right_file", "files_read", "files_changed"),
    *("tokens", "cost_usd", "seconds", "gate_attempts", "interventions"),
)


class ArmSummary(Struct):
    """One model under one route."""

    label: str
    model: str
    route: str
    runs: int
    tasks: int
    success: IntervalEstimate
    false_done: IntervalEstimate
    tests_passed: IntervalEstimate
    means: dict[str, IntervalEstimate]  # Without those that no run has a value for.
    cost_per_success_usd: float | None
    gain: IntervalEstimate | None  # In success over the first arm, on the tasks that both have run.
    failures: dict[FailureKind, int]


class EvalSummary(Struct):
    """An evaluation's configuration, spending and results."""

    id: str
    folder: str
    configuration: EvalConfiguration
    planned: int
    spent_usd: float
    caveats: list[str]
    arms: list[ArmSummary]
    runs: list[TrialOutcome]


def summarise(evaluation: Evaluation) -> EvalSummary:
    configuration, outcomes = evaluation.configuration, evaluation.outcomes()
    groups = [
        [run for run in outcomes if (run.model, run.route) == (model, route)]
        for model in configuration.models
        for route in configuration.routes
    ]
    groups = [group for group in groups if group]
    arms = [_arm(configuration, group, None if group is groups[0] else groups[0]) for group in groups]
    spent = max(evaluation.noted_spend(), round(sum(run.charged_usd for run in outcomes), 6))
    planned = len(evaluation.trials())
    caveats = _caveats(evaluation, outcomes, planned)
    return EvalSummary(evaluation.id, str(evaluation.folder), configuration, planned, spent, caveats, arms, outcomes)


def label_of(configuration: EvalConfiguration, model: str, route: str) -> str:
    short = route.removeprefix("eval-")
    return short if len(configuration.models) == 1 else f"{model} {short}"


def _arm(configuration: EvalConfiguration, runs: list[TrialOutcome], control: list[TrialOutcome] | None) -> ArmSummary:
    model, route = runs[0].model, runs[0].route
    solved, theirs = _by_task(runs, lambda run: run.success), _by_task(control or [], lambda run: run.success)
    both = [task for task in solved if task in theirs]
    costs = [run.cost_usd for run in runs if run.cost_usd is not None]
    successes = sum(run.success for run in runs)
    return ArmSummary(
        label=label_of(configuration, model, route),
        model=model,
        route=route,
        runs=len(runs),
        tasks=len(solved),
        success=intervals.rate(list(solved.values())),
        false_done=intervals.rate(list(_by_task(runs, lambda run: run.false_done).values())),
        tests_passed=intervals.rate(list(_by_task(runs, lambda run: run.tests_passed / run.tests_total).values())),
        means={name: estimate for name in MEANS if (estimate := _mean(runs, name))},
        cost_per_success_usd=sum(costs) / successes if successes and len(costs) == len(runs) else None,
        gain=intervals.gain([solved[task] for task in both], [theirs[task] for task in both]) if both else None,
        failures=dict(Counter(run.failure for run in runs if run.failure)),
    )


def _mean(runs: list[TrialOutcome], name: str) -> IntervalEstimate | None:
    amounts = list(_by_task(runs, lambda run: getattr(run, name)).values())
    return intervals.mean(amounts) if amounts else None


def _by_task(runs: list[TrialOutcome], measure: Callable[[TrialOutcome], float | None]) -> dict[str, float]:
    values = defaultdict(list)
    for run in runs:
        if (value := measure(run)) is not None:
            values[run.task].append(value)
    return {task: fmean(repeats) for task, repeats in values.items()}


def _caveats(evaluation: Evaluation, outcomes: list[TrialOutcome], planned: int) -> list[str]:
    configuration = evaluation.configuration
    caveats = {
        "A scripted model played these runs. They show that the machinery works, and say nothing about quality.": any(
            "scripted" in run.served_by for run in outcomes
        ),
        f"The replies came from {configuration.endpoint}, not from Anthropic's API. If a script or a stand-in "
        "answered there, these numbers say nothing about the quality of the models named.": configuration.endpoint,
        "There was no sandbox, so a command could have read the answers.": not configuration.sandbox,
        "Some prices are unknown. Those runs have no cost, and drew on the budget by their tokens.": any(
            run.cost_usd is None for run in outcomes
        ),
        f"{count(planned - len(outcomes), 'run')} of {planned:,} still to go: "
        f"forge-tui eval resume {evaluation.id}": len(outcomes) < planned,
    }
    return [caveat for caveat, holds in caveats.items() if holds]
