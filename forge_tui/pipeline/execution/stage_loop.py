"""Takes a task through its stages. Every stage goes by the run's state, so resuming is running again."""

from collections.abc import Sequence
from contextlib import suppress

from forge_tui.base.errors import ForgeError, Pause
from forge_tui.base.threads import in_thread, shielded
from forge_tui.git.commit import make_commit
from forge_tui.git.trees import tree_with_files
from forge_tui.pipeline.context import UnitLimitReached
from forge_tui.pipeline.prompts.advice import remember_blocker
from forge_tui.pipeline.shipping.records import unfinished_records
from forge_tui.pipeline.shipping.teardown import tear_down
from forge_tui.pipeline.task import TaskRunner


async def run_stages(runner: TaskRunner, *, until: str = "") -> None:
    """Runs the stages until the task ships, or through the stage `until`.

    A stage that returns False starts the round again.
    """
    stages = runner.assignment.stages
    if until:
        stages = stages[: stages.index(until) + 1]
    if not runner.task.shipped:
        await runner.workspace.open()
        await runner.workspace.sandbox.access()  # A fault in the set-up shows before the first paid request.
        try:
            async with runner.workspace.in_use(with_baseline="gate" in runner.assignment.stages):
                while not await _run_round(runner, stages):
                    pass
        except BaseException as halt:
            with suppress(ForgeError, OSError):
                await shielded(_save_on_branch(runner, "" if isinstance(halt, UnitLimitReached) else str(halt)))
                if isinstance(halt, Pause):
                    await in_thread(remember_blocker, runner.run_context, runner.task, halt)
            raise
    if runner.task.shipped:
        await tear_down(runner.workspace)


async def _run_round(runner: TaskRunner, stages: Sequence[str]) -> bool:
    for name in stages:
        if not await runner.stage_named(name)(runner):
            return False
    return True


async def _save_on_branch(runner: TaskRunner, why: str) -> None:
    """Commits a halted task's work and plans to its branch, so that git alone can recover them."""
    task, root = runner.task, runner.workspace.repo.root
    if task.shipped or (task.rebases and not task.changes) or not runner.workspace.worktree.exists:
        return
    changes = await runner.workspace.changes.refresh()
    if (changes.files or task.plan) and not (task.committed and task.committed.tree == changes.tree):
        tree = (
            task.fork and await in_thread(runner.workspace.repo.git.resolve, runner.workspace.worktree.steps_ref)
        ) or changes.tree
        tree = await in_thread(
            tree_with_files,
            root,
            f"{tree}^{{tree}}",
            await unfinished_records(runner.run_context, runner.assignment, why),
        )
        message = f"wip: {task.title}\n\nUnfinished, and not verified.\n"
        await runner.workspace.point_at(await in_thread(make_commit, root, tree, task.place.base, message))
