"""The report's tables and charts, in a form that the terminal and the web page both draw."""

from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple, get_args

from forge_tui.base.display.styled_lines import Tone
from forge_tui.base.text import count, one_line
from forge_tui.evals.reports.intervals import IntervalEstimate
from forge_tui.evals.reports.summary import ArmSummary, EvalSummary, label_of
from forge_tui.evals.store import FailureKind, TrialOutcome

NumberFormatter = Callable[[float], str]
INTERVALS = "Brackets and whiskers are 95% confidence intervals over tasks."


class ReportCell(NamedTuple):
    text: str
    tone: Tone = "plain"
    link: str = ""  # From the evaluation's folder.


class ReportTable(NamedTuple):
    title: str
    head: list[str]
    rows: list[list[ReportCell]]


class ChartBar(NamedTuple):
    """Lengths are shares of the chart's width."""

    label: str
    length: float
    low: float
    high: float
    text: str


class ReportChart(NamedTuple):
    title: str
    meaning: str
    tone: Tone
    bars: list[ChartBar]


def percent(share: float) -> str:
    return f"{share:.0%}"


def dollars(amount: float) -> str:
    if amount >= 1 or not amount:
        return f"${amount:,.2f}"
    return f"${amount:.3f}" if amount >= 0.01 else f"${amount:.4f}"


def _number(amount: float) -> str:
    return f"{amount:,.0f}" if amount >= 100 else f"{amount:.1f}"


_MEANS: dict[str, tuple[str, NumberFormatter]] = {
    "steps": ("Steps", _number),
    "tool_calls": ("Tool calls", _number),
    "calls_to_right_file": ("Calls to the right file", _number),
    "files_read": ("Files read", _number),
    "files_changed": ("Files changed", _number),
    "tokens": ("Tokens", _number),
    "cost_usd": ("Cost", dollars),
    "seconds": ("Seconds", _number),
    "gate_attempts": ("Gate attempts", _number),
    "interventions": ("Interventions", _number),
}


def headline(summary: EvalSummary) -> str:
    wanted = summary.configuration
    return (
        f"{len(summary.runs):,} of {count(summary.planned, 'run')} · {count(len(wanted.tasks), 'task')} · "
        f"{count(wanted.repeats, 'repeat')} · {', '.join(wanted.models)} · "
        f"{dollars(summary.spent_usd)} of {dollars(wanted.budget)}"
    )


def overview_fields(summary: EvalSummary) -> dict[str, str]:
    wanted = summary.configuration
    return {
        "Runs": f"{len(summary.runs):,} of {summary.planned:,}",
        "Tasks": f"{len(wanted.tasks):,}",
        "Repeats": f"{wanted.repeats:,}",
        "Spent": f"{dollars(summary.spent_usd)} of {dollars(wanted.budget)}",
    }


def charts(summary: EvalSummary) -> list[ReportChart]:
    arms = summary.arms
    costs = {arm.label: arm.means["cost_usd"] for arm in arms if "cost_usd" in arm.means}
    dearest = max((cost.high or cost.value for cost in costs.values()), default=0)
    successes = [_bar(arm.label, arm.success, 1, percent) for arm in arms]
    false_claims = [_bar(arm.label, arm.false_done, 1, percent) for arm in arms]
    prices = [_bar(label, cost, dearest, dollars) for label, cost in costs.items() if dearest]
    drawn = [
        ReportChart("Success", "Runs that passed the hidden checks", "good", successes),
        ReportChart('False "done"', "Runs that finished, and yet failed them", "bad", false_claims),
        ReportChart("Cost of a run", "On average, whether it passed or not", "accent", prices),
    ]
    return [chart for chart in drawn if chart.bars]


def tables(summary: EvalSummary) -> list[ReportTable]:
    arms, labels = summary.arms, [arm.label for arm in summary.arms]
    if not arms:
        return []
    means = [
        [ReportCell(title), *(ReportCell(_worded(arm.means.get(name), wording)) for arm in arms)]
        for name, (title, wording) in _MEANS.items()
    ]
    failures = [
        [ReportCell(failure), *(ReportCell(str(arm.failures.get(failure, "·"))) for arm in arms)]
        for failure in get_args(FailureKind)
        if any(failure in arm.failures for arm in arms)
    ]
    head = ["", "Runs", "Tests passed", "Cost of a success", "Points gained over the first"]
    drawn = [
        ReportTable("What each is worth", head, [_worth_row(arm) for arm in arms]),
        ReportTable("In a run, on average", ["", *labels], means),
        ReportTable("Tasks", ["", "Kind", *labels], _task_rows(summary)),
        ReportTable("Failures by class", ["", *labels], failures),
    ]
    return [table for table in drawn if table.rows]


def failed_runs(summary: EvalSummary) -> ReportTable:
    rows = [_failed_row(summary, run) for run in summary.runs if run.failure]
    return ReportTable("Failed runs", ["Task", "Under", "Class", "Stop reason", "Trajectory", "What is wrong"], rows)


def every_run(summary: EvalSummary) -> ReportTable:
    head = ["Task", "Under", "Result", "Tests", *(title for title, _ in _MEANS.values()), "Stop reason", "Trajectory"]
    rows = [
        [
            ReportCell(run.task, link=run.transcript),
            ReportCell(label_of(summary.configuration, run.model, run.route)),
            ReportCell(result_of(run), "good" if run.success else "bad"),
            ReportCell(f"{run.tests_passed}/{run.tests_total}"),
            *(ReportCell(_exact(getattr(run, name), wording)) for name, (_, wording) in _MEANS.items()),
            ReportCell(run.stop_reason),
            ReportCell("journal", link=run.journal),
        ]
        for run in summary.runs
    ]
    return ReportTable("Every run", head, rows)


def result_of(run: TrialOutcome) -> str:
    if run.success:
        return "✓ passed"
    return f'✗ {run.failure}, false "done"' if run.false_done else f"✗ {run.failure}"


def _exact(amount: float | None, wording: NumberFormatter) -> str:
    if amount is None:
        return "–"
    return f"{amount:,}" if isinstance(amount, int) else wording(amount)


def _worded(estimate: IntervalEstimate | None, wording: NumberFormatter) -> str:
    if estimate is None:
        return "–"
    if estimate.low is None or estimate.high is None:
        return wording(estimate.value)
    return f"{wording(estimate.value)} [{wording(estimate.low)}, {wording(estimate.high)}]"


def _bar(label: str, estimate: IntervalEstimate, full: float, wording: NumberFormatter) -> ChartBar:
    value = estimate.value
    low, high = (value if bound is None else bound for bound in (estimate.low, estimate.high))
    return ChartBar(label, value / full, low / full, high / full, _worded(estimate, wording))


def _worth_row(arm: ArmSummary) -> list[ReportCell]:
    gain = ReportCell(_worded(arm.gain, lambda share: f"{share * 100:+.0f}"))
    if arm.gain and (arm.gain.low or 0) <= 0 <= (arm.gain.high or 0):
        gain = ReportCell(f"{gain.text} could be chance", "muted")
    return [
        ReportCell(arm.label, "accent"),
        ReportCell(f"{arm.runs:,}"),
        ReportCell(_worded(arm.tests_passed, percent)),
        ReportCell(_exact(arm.cost_per_success_usd, dollars)),
        gain,
    ]


def _task_rows(summary: EvalSummary) -> list[list[ReportCell]]:
    cells: defaultdict[tuple[str, str, str], list[TrialOutcome]] = defaultdict(list)
    for run in summary.runs:
        cells[run.task, run.model, run.route].append(run)
    return [
        [
            ReportCell(task),
            ReportCell(kind, "muted"),
            *(_marks(cells[task, arm.model, arm.route]) for arm in summary.arms),
        ]
        for kind, task in sorted({(run.kind, run.task) for run in summary.runs})
    ]


def _marks(runs: list[TrialOutcome]) -> ReportCell:
    if not runs:
        return ReportCell("–", "muted")
    passes = [run.success for run in runs]
    tone: Tone = "warn" if any(passes) else "bad"
    if all(passes):
        tone = "good"
    worst = min(runs, key=lambda run: run.success)
    return ReportCell("".join("✓" if passed else "✗" for passed in passes), tone, worst.transcript)


def _failed_row(summary: EvalSummary, run: TrialOutcome) -> list[ReportCell]:
    return [
        ReportCell(run.task),
        ReportCell(label_of(summary.configuration, run.model, run.route)),
        ReportCell(str(run.failure), "bad"),
        ReportCell('false "done"' if run.false_done else run.stop_reason),
        ReportCell(run.transcript, "accent", run.transcript),
        ReportCell(one_line(run.detail, 400), "muted"),
    ]
