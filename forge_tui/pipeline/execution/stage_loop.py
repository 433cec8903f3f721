"""Takes a task through its stages. Every stage goes by the run's state, so resuming is running again."""

from collections.abc import Sequence
from contextlib import suppress

from forge_tui.base.errors import ForgeError, Pause
from forge_tui.base.threads import in_thread, shielded
from forge_tui.git.commit import make_commit
from forge_tui.git.trees import tree_with_files
from forge_tui.pipeline.assignment import Assignment
from forge_tui.pipeline.context import RunContext, UnitLimitReached
from forge_tui.pipeline.planning.amend import require_on_roadmap
from forge_tui.pipeline.prompts.advice import remember_blocker
from forge_tui.pipeline.shipping.records import unfinished_records
from forge_tui.pipeline.shipping.teardown import tear_down
from forge_tui.pipeline.task import TaskRunner
from forge_tui.pipeline.workspace import TaskWorkspace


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
            why = "" if isinstance(halt, UnitLimitReached) else str(halt)
            with suppress(ForgeError, OSError):
                await shielded(_save_on_branch(runner.run_context, runner.assignment, runner.workspace, why))
                if isinstance(halt, Pause):
                    await in_thread(remember_blocker, runner.run_context, runner.task, halt)
            raise
    if runner.task.shipped:
        await tear_down(runner.workspace)


async def _run_round(runner: TaskRunner, stages: Sequence[str]) -> bool:
    for name in stages:
        await require_on_roadmap(runner.run_context, runner.task, runner.route)
        try:
            if not await runner.stage_named(name)(runner):
                return False
        except Pause as pause:
            if pause.cause == "needs_user_decision":  # An agent that is told to drop its slice can only give up.
                await require_on_roadmap(runner.run_context, runner.task, runner.route)
            raise
    return True


async def _save_on_branch(run_context: RunContext, assignment: Assignment, workspace: TaskWorkspace, why: str) -> None:
    """Commits a halted task's work and plans to its branch, so that git alone can recover them."""
    task, repo = workspace.task, workspace.repo
    if task.shipped or (task.rebases and not task.changes) or not workspace.worktree.exists:
        return
    changes = await workspace.changes.refresh()
    is_committed = task.committed and task.committed.tree == changes.tree
    if is_committed or not (changes.files or task.plan):
        return
    steps_tip = await in_thread(repo.git.resolve, workspace.worktree.steps_ref) if task.fork else ""
    records = await unfinished_records(run_context, assignment, why)
    tree = await in_thread(tree_with_files, repo.root, f"{steps_tip or changes.tree}^{{tree}}", records)
    message = f"wip: {task.title}\n\nUnfinished, and not verified.\n"
    await workspace.point_at(await in_thread(make_commit, repo.root, tree, task.place.base, message))
