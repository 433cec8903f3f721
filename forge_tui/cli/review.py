"""How a finished `forge-tui review` is reported."""

from forge_tui.base.git import Repo
from forge_tui.cli.prove import formatted
from forge_tui.commands.spec import CommandReport
from forge_tui.journal.state import RunState
from forge_tui.present.result import result_json
from forge_tui.prove.report import main_reason
from forge_tui.prove.result import EXIT_CODES, ProveResult


def review_report(repo: Repo, state: RunState, format: str | None) -> CommandReport:
    """Returns the report of `prove` with the reviewer's findings. One that blocks makes the exit code 1."""
    task = state.task
    assert task and task.changes and task.report, "A review that has completed has judged its change."
    result = ProveResult(task.place.base, task.place.base, task.changes.files, task.report, task.findings)
    is_rejected = any(finding.severity == "blocking" for finding in task.findings)
    data = result_json(state) | result.as_json(main_reason(task.report))
    return CommandReport(formatted(repo, result, format), data, 1 if is_rejected else EXIT_CODES[result.verification])
