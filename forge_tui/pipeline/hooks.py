"""The repository's own commit hooks."""

import os
import shlex
from pathlib import Path

from forge_tui.base.text import head_and_tail, printable
from forge_tui.base.threads import in_thread
from forge_tui.pipeline.job import Job
from forge_tui.workspace.shell import blames_sandbox

_OUTPUT_CHARACTERS = 8000


async def run_hook(job: Job, name: str, tree: str, file: Path | None = None) -> str | None:
    """With `tree` staged. Returns what to tell the executor, nothing if the hook passed, and None if there is none.

    The hook is the checkout's, which the task cannot edit. It may run the task's code, so it starts in the sandbox.
    """
    hooks = await in_thread(lambda: job.hooks_folder)
    if not os.access(hooks / name, os.X_OK):
        return None
    await job.point_at(job.task.place.base, tree)
    arguments = ["--", str(file)] if file else []
    command = shlex.join(["git", "-c", f"core.hooksPath={hooks}", "hook", "run", name, *arguments])
    access = await job.access()
    access = access._replace(
        readable=(*access.readable, hooks), writable=(*access.writable, *([file.parent] if file else []))
    )
    folder, timeout = job.worktree.folder, job.setup.prefs.verification.command_timeout_ms / 1000
    done = await job.shell.run(command, folder, timeout=timeout, access=access)
    if done.exit_code and job.setup.sandbox.name and blames_sandbox(done.output):
        why = f"Your {name} hook needs more than the sandbox allows."
        if await job.policy.for_risk(f"hook:{name}", str(hooks / name), why):
            done = await job.shell.run(command, folder, timeout=timeout, access=access, confined=False)
    if done.exit_code == 0:
        return ""
    if done.timed_out:
        raise job.stuck("environment", f"The {name} hook did not finish within {timeout:g} seconds.")
    output = head_and_tail(printable(done.output), _OUTPUT_CHARACTERS)
    return f"The repository's {name} hook rejected the commit:\n\n{output}\n\nFix that, then submit again."
