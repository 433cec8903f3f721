"""Takes a job through its stages. Every stage goes by the run's state, so resuming is running again."""

from contextlib import suppress

from forge_tui.base.errors import ForgeError, Pause
from forge_tui.base.threads import in_thread, shielded
from forge_tui.git.commit import make_commit
from forge_tui.git.trees import tree_with_files
from forge_tui.pipeline.context import UnitLimitReached
from forge_tui.pipeline.prompts.advice import remember_blocker
from forge_tui.pipeline.routes import load_stage
from forge_tui.pipeline.shipping.records import unfinished_records
from forge_tui.pipeline.shipping.teardown import tear_down
from forge_tui.pipeline.task import TaskRunner


async def run_stages(job: TaskRunner, *, until: str = "") -> None:
    """To its shipping, or through the stage `until`. A stage that is not satisfied starts the round again."""
    stages = job.stages[: job.stages.index(until) + 1] if until else job.stages
    if not job.task.shipped:
        await job.open_worktree()
        await job.access()  # A fault in the set-up shows before the first paid request.
        try:
            async with job.working():
                while not await _run_round(job, stages):
                    pass
        except BaseException as halt:
            with suppress(ForgeError, OSError):
                await shielded(_save_on_branch(job, "" if isinstance(halt, UnitLimitReached) else str(halt)))
                if isinstance(halt, Pause):
                    await in_thread(remember_blocker, job, halt)
            raise
    if job.task.shipped:
        await tear_down(job)


async def _run_round(job: TaskRunner, stages: list[str]) -> bool:
    for name in stages:
        if not await load_stage("stages", name)(job):
            return False
    return True


async def _save_on_branch(job: TaskRunner, why: str) -> None:
    """Whatever halts the run, its work and its plans can be had with git alone."""
    task, root = job.task, job.repo.root
    if task.shipped or (task.rebases and not task.changes) or not job.worktree.exists:
        return
    changes = await job.changes.refresh()
    if (changes.files or task.plan) and not (task.committed and task.committed.tree == changes.tree):
        tree = (task.fork and await in_thread(job.repo.git.resolve, job.worktree.steps_ref)) or changes.tree
        tree = await in_thread(tree_with_files, root, f"{tree}^{{tree}}", await unfinished_records(job, why))
        message = f"wip: {task.title}\n\nUnfinished, and not verified.\n"
        await job.point_at(await in_thread(make_commit, root, tree, task.place.base, message))
