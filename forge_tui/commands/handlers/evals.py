"""`eval report` and `eval tasks`: shows an evaluation's results, and lists the built-in tasks."""

from collections.abc import Sequence
from pathlib import Path

from forge_tui.base.display.styled_lines import Span, columns
from forge_tui.base.text import one_line
from forge_tui.commands.spec import CommandReport
from forge_tui.evals.reports.html_page import save_reports
from forge_tui.evals.reports.summary import summarise
from forge_tui.evals.reports.terminal import report_lines
from forge_tui.evals.store import Evaluation
from forge_tui.evals.tasks import load_suite


def report(_folder: Path, evaluation: str | None) -> CommandReport:
    return evaluation_report(Evaluation.find(evaluation))


def evaluation_report(evaluation: Evaluation) -> CommandReport:
    """Returns an evaluation's report, and brings the saved ones up to date."""
    summary = summarise(evaluation)
    save_reports(summary)
    return CommandReport(report_lines(summary), summary)


def tasks(_folder: Path, task: Sequence[str]) -> CommandReport:
    found = sorted(load_suite(task), key=lambda task: (task.kind, task.name))
    rows = [[Span(task.name, "accent"), Span(task.kind, "muted"), Span(one_line(task.request, 76))] for task in found]
    data = [{"name": task.name, "kind": task.kind, "request": task.request} for task in found]
    return CommandReport(columns(rows), {"tasks": data})
