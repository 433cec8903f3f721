"""What the gate stage does about files that a task wrote and no commit takes, such as those that git ignores."""

from forge_tui.base.text import first_few
from forge_tui.git.left_out.commit_filter import DEPENDENCIES
from forge_tui.git.left_out.ignored_work import BY_PRODUCT, IGNORED
from forge_tui.journal import events as ev
from forge_tui.journal.evidence import GateReport
from forge_tui.journal.state import TaskState
from forge_tui.pipeline.task import TaskRunner


def send_back_ignored_files(runner: TaskRunner) -> bool:
    """Returns whether the executor was sent back, which it is once."""
    paths, unit = _ignored_by(runner.task), runner.unit
    if not paths or not unit or unit.was_ever_told(ev.Purpose.IGNORED_FILES):
        return False
    text = (
        f"git ignores these files that you made, so the commit would lack them: {first_few(paths, 20)}.\n\n"
        "If one belongs in the change, add an exception such as `!PATH` to .gitignore, or give it another name. Delete "
        "any that was only for trying things out. If one is meant to stay uncommitted, leave it and say so: it is kept "
        "for the user, who then decides about the merge. Then submit again."
    )
    runner.run.emit(ev.MessageAdded(unit.id, text, purpose=ev.Purpose.IGNORED_FILES))
    return True


def with_ignored_file_doubts(runner: TaskRunner, report: GateReport) -> GateReport:
    """Returns the report in doubt, if the change lacks files that the task or one of its steps wrote."""
    task = runner.task
    committed = {file.path for file in task.changes.files} if task.changes else set()
    parts = [task, *runner.run.state.children_of(task)]
    paths = sorted({path for part in parts for path in _lacking(part)} - committed)
    note = f"The change lacks {first_few(paths, 5)}, which the task wrote and no commit takes."
    return report.in_doubt(note) if paths else report


def _lacking(task: TaskState) -> list[str]:
    left_out = task.changes.left_out if task.changes else {}
    return [path for path, reason in left_out.items() if reason not in (DEPENDENCIES, BY_PRODUCT)]


def _ignored_by(task: TaskState) -> list[str]:
    return [path for path, reason in task.changes.left_out.items() if reason == IGNORED] if task.changes else []
