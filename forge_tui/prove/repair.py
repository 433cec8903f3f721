"""Handing what `prove` found to a task."""

from forge_tui.base.display.styled_lines import plain_text
from forge_tui.journal.events import Options
from forge_tui.journal.orders import StartRun
from forge_tui.prove.report import main_reason, report_lines
from forge_tui.prove.result import ProveResult

_WIDTH = 120
_ADVICE = (
    "The files that you start from hold a change that does not pass the gate. Keep what it is meant to do, fix the "
    "cause in the code, and put weakened tests back as they were."
)


def repair_order(result: ProveResult) -> StartRun:
    """Returns a small task that starts from the working files.

    To that task the failures are old ones, which do not block, so its checks are required wherever they can all pass.
    """
    verdicts = [verdict for verdict in result.evidence.checks if verdict.check.command and verdict.ran]
    can_all_pass = not any(verdict.inherited or verdict.not_run or verdict.check.folder for verdict in verdicts)
    checks = [verdict.check.command for verdict in verdicts] if can_all_pass else []
    request = f"Repair the change: {main_reason(result.evidence)}"
    details = plain_text(report_lines(result, _WIDTH))
    options = Options(route="small", checks=checks or None, from_edits=True)
    return StartRun("task", f"{request}\n\n{_ADVICE}\n\n{details}", options)
