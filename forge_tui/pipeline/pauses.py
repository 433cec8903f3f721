"""The usual error with which a task pauses its run."""

from forge_tui.base.errors import Cause, Pause
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.state import TaskState


def pause_error(run: LiveRun, task: TaskState, cause: Cause, message: str, way_out: str = "") -> Pause:
    """Returns a `Pause` whose next step is to resume. It says where the task's worktree is, if it has one."""
    next_step = f"`{run.resume_command}` tries again. {way_out}".strip()
    if task.has_worktree:
        next_step += f" The files are in {task.place.folder}"
    return Pause(cause, message, next_step)
