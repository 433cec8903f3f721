"""Looking at evaluations, which needs no engine."""

from collections.abc import Sequence
from pathlib import Path

from forge_tui.base.lines import Span, columns
from forge_tui.base.text import one_line
from forge_tui.commands.spec import Report
from forge_tui.evals.page import save_reports
from forge_tui.evals.records import Evaluation
from forge_tui.evals.report import report_lines
from forge_tui.evals.summary import summarise
from forge_tui.evals.tasks import load_suite


def report(_folder: Path, evaluation: str | None) -> Report:
    return report_on(Evaluation.find(evaluation))


def report_on(evaluation: Evaluation) -> Report:
    """It also brings the saved reports up to date."""
    summary = summarise(evaluation)
    save_reports(summary)
    return Report(report_lines(summary), summary)


def tasks(_folder: Path, task: Sequence[str]) -> Report:
    found = sorted(load_suite(task), key=lambda task: (task.kind, task.name))
    rows = [[Span(task.name, "accent"), Span(task.kind, "muted"), Span(one_line(task.request, 76))] for task in found]
    data = [{"name": task.name, "kind": task.kind, "request": task.request} for task in found]
    return Report(columns(rows), {"tasks": data})
