"""What a front end needs to let the person try a task's result."""

from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.dev_server import detect_dev_server
from forge_tui.journal.questions import Preview
from forge_tui.pipeline.task import TaskRunner


async def preview_of(runner: TaskRunner) -> Preview:
    workspace = runner.workspace
    if await in_thread(workspace.sandbox.shell.grants):  # A file may have been given since its last command.
        await workspace.sandbox.access()
    await runner.run_context.follow_prefs()
    command = runner.run_context.setup.prefs.preview.command
    command = command or await in_thread(detect_dev_server, workspace.folder, workspace.repo.root)
    if command and (build := await in_thread(workspace.sandbox.environment.build_command)):
        command = f"{build}; {command}"  # What was built in the worktree holds the code as it was before the task.
    return Preview(str(workspace.folder), dict(workspace.sandbox.variables), command)
