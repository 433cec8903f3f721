"""Telling the executor, once, of new logic that no test runs."""

from forge_tui.ecosystems.roles import is_migration
from forge_tui.journal import events as ev
from forge_tui.pipeline.task import TaskRunner
from forge_tui.present.lines import line_ranges

_LEAST_LINES = 3  # Fewer are a guard or an error path, and not worth a request.
_MOST_FILES = 20


def send_back_unrun_lines(runner: TaskRunner) -> bool:
    """Returns whether the executor was sent back. It is free to submit the same change again."""
    report, unit = runner.task.report, runner.unit
    if not report or not report.tests_run or not unit or unit.was_ever_told(ev.Purpose.UNRUN_LINES):
        return False
    # A migration is run by its own tool, and not by tests.
    unrun = [mark for mark in report.marks.lines if mark.mark == "unrun" and not is_migration(mark.path)]
    if len(unrun) < _LEAST_LINES or runner.task.decision or runner.task.rebases:
        return False
    places = "\n".join(f"- {place}" for place in line_ranges(unrun)[:_MOST_FILES])
    message = (
        f"The checks pass, but no test runs these new lines:\n{places}\n\n"
        "If they hold logic that the request needs, add a test that fails when it is wrong. Remove what is not needed. "
        "If a test would be out of place, change nothing. Then submit again; this is said only once."
    )
    runner.run.emit(ev.MessageAdded(unit.id, message, purpose=ev.Purpose.UNRUN_LINES))
    return True
