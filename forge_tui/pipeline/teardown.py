"""Clearing up after a task has shipped. Whatever did not ship is kept first."""

from forge_tui.base.threads import in_thread
from forge_tui.pipeline.job import Job
from forge_tui.workspace.snapshot import DEPENDENCIES, take_snapshot


async def tear_down(job: Job) -> None:
    task, worktree = job.task, job.worktree
    assert task.shipped and task.committed
    precious = []
    if worktree.exists:
        provided = job.environment.provided(worktree.folder)
        now = await in_thread(take_snapshot, worktree.folder, task.place.base, provided)
        for ref in await in_thread(worktree.keep_extras, files_differ=now.tree != task.committed.tree):
            job.notice_once(f"The worktree held more than was shipped. That is kept as {ref}.")
        precious = [path for path, reason in now.left_out.items() if reason != DEPENDENCIES]
    if precious:
        await in_thread(worktree.release_branch)
        job.notice_once(f"The worktree stays at {worktree.folder}, because only it has {', '.join(precious)}.")
    else:
        await in_thread(worktree.remove)
    if task.shipped.mode != "branch":
        await in_thread(worktree.delete_branch, task.shipped.commit)
