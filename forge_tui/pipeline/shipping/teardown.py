"""Clearing up after a task has shipped or been discarded. Whatever did not ship is kept first."""

from forge_tui.base.text import first_few
from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.environment.package_store import PackageStore
from forge_tui.git.checkout.pool import return_to_pool
from forge_tui.git.kept_work import keep_files, kept_folder
from forge_tui.git.left_out.commit_filter import DEPENDENCIES
from forge_tui.git.left_out.ignored_work import BY_PRODUCT, IGNORED, tool_activity_of
from forge_tui.git.snapshot import take_snapshot
from forge_tui.journal.release import release_text
from forge_tui.pipeline.workspace import TaskWorkspace


async def tear_down(workspace: TaskWorkspace) -> None:
    """Removes a task's worktree and spent branches.

    The folder goes last, so for as long as it is there, this may have been cut short.
    """
    task, worktree = workspace.task, workspace.worktree
    if not worktree.home.exists():
        return
    unshipped = []
    if worktree.exists:
        provided = await in_thread(workspace.sandbox.environment.provided, worktree.folder)
        base = task.committed.commit if task.shipped and task.committed else task.place.base
        now = await in_thread(
            take_snapshot, worktree.folder, base, provided, traces=tool_activity_of(workspace.run.state, task)
        )
        differ = now.tree != task.changes.tree if task.changes and not task.shipped else bool(now.files)
        for ref in await in_thread(worktree.keep_extras, files_differ=differ):
            workspace.run.notice_once(f"The worktree held more than was shipped. That is kept as {ref}.")
        if ignored := [path for path, reason in now.left_out.items() if reason in (IGNORED, BY_PRODUCT)]:
            folder = kept_folder(workspace.repo, worktree.home.name)
            workspace.run.notice_once(
                f"git ignores {first_few(ignored, 10)}, so no commit has that. It is kept in {folder}"
            )
            await in_thread(keep_files, worktree.folder, ignored, folder, move=True)
        unshipped = [path for path, reason in now.left_out.items() if reason != DEPENDENCIES and path not in ignored]
        if unshipped:
            await in_thread(worktree.release_branch)
        else:
            await in_thread(PackageStore(workspace.repo.root, worktree.home).take_back)
            await in_thread(return_to_pool, workspace.pool, worktree.git)
    if task.shipped and (task.shipped.mode != "branch" or task.shipped.branch):
        await in_thread(worktree.delete_branch, task.shipped.commit)
    if task.shipped and task.gathered:
        await in_thread(worktree.delete_steps_branch)
    if unshipped:
        workspace.run.notice_once(
            f"The worktree stays at {worktree.folder}, because only it has {', '.join(unshipped)}."
        )
    else:
        await in_thread(worktree.remove)
        if task.kind != "loose":  # Its run goes on.
            release_text(workspace.run.state, task.id)
