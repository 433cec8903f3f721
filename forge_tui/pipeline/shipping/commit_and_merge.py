"""Committing what passed, and moving a branch to it. A branch that has moved is replayed on, in the worktree."""

from forge_tui.base.git import Repo
from forge_tui.base.threads import in_thread
from forge_tui.git import user_checkout
from forge_tui.git.commit import make_commit
from forge_tui.git.trees import tree_with_files
from forge_tui.journal import events as ev
from forge_tui.journal.evidence import GateReport
from forge_tui.pipeline.review.overruling import latest_dispute
from forge_tui.pipeline.shipping.conflicts import ConflictSource, replay_and_resolve
from forge_tui.pipeline.shipping.git_hooks import hook_consent_of, run_message_hooks, run_post_commit
from forge_tui.pipeline.shipping.records import RecordEdits, as_committed, commit_message_of
from forge_tui.pipeline.shipping.ship_decision import ask_for_another_message
from forge_tui.pipeline.task import TaskRunner

_MOST_REPLAYS = 10


async def gate_report_of(runner: TaskRunner) -> GateReport:
    """Returns the task's gate report. On a route without a gate, it says that nothing was checked."""
    if "gate" not in runner.assignment.stages and not runner.task.report:
        runner.run.emit(
            ev.GateFinished(runner.task.id, GateReport((await runner.workspace.changes.refresh()).tree, "unverified"))
        )
    assert runner.task.report, "The gate comes before every stage that commits."
    return runner.task.report


async def commit(runner: TaskRunner, report: GateReport, record_edits: RecordEdits) -> ev.Committed | None:
    """Commits the gated tree with its records. Returns None if a hook sent the task back."""
    task, repo = runner.task, runner.workspace.repo
    kept_out = await in_thread(user_checkout.uncommittable_records, repo, record_edits) if record_edits else []
    committed = task.committed
    # Once the commit has landed, its records look like anyone's files. A resumed run must not commit again.
    if not committed or (
        committed.kept_out != kept_out and not await is_merged_into(runner.workspace.repo, task.place.target, committed)
    ):
        message, complaint = await run_message_hooks(
            runner.workspace, report.tree, commit_message_of(runner.run.state, runner.assignment, report)
        )
        if complaint and (task.message or latest_dispute(runner)):
            await ask_for_another_message(runner, report, complaint)
            return None
        if complaint:
            advice = "Fix that, then submit again. The message is made of the `title` and the `body` that you submit."
            await runner.repair(f"{complaint}\n\n{advice}", "A hook rejects the commit message")
            return None
        records = await in_thread(as_committed, repo, task.place.base, record_edits, kept_out)
        tree = await in_thread(tree_with_files, repo.root, report.tree, records)
        made = await in_thread(make_commit, repo.root, tree, task.place.base, message)
        committed = ev.Committed(task.id, made, report.tree, kept_out)
        runner.run.emit(committed)
        await runner.workspace.point_at(made)
        if runner.strategy.ships:  # A step's commit is squashed, and never ships.
            await run_post_commit(runner.workspace, tree, message)
    else:
        await runner.workspace.point_at(committed.commit)
    return committed


async def is_merged_into(repo: Repo, branch: str, committed: ev.Committed) -> bool:
    return await in_thread(user_checkout.branch_contains, repo, branch, committed.commit)


async def merge_into(runner: TaskRunner, branch: str, committed: ev.Committed, mover: ConflictSource) -> bool:
    """Fast-forwards `branch` to the commit.

    If the branch has moved, it replays the change and returns False, so that the gate runs again.
    """
    with_hooks = False
    if mover == "target":
        hooks = await in_thread(lambda: runner.workspace.hooks)
        with_hooks = await hook_consent_of(runner.workspace).may_run_merge_hooks(hooks, branch, str(runner.revision))
    await runner.workspace.lock_branch(branch)
    repo = runner.workspace.repo
    if mover == "target":
        operation = await in_thread(user_checkout.unfinished_operation, repo.root)
        if operation and not await is_merged_into(repo, branch, committed):
            await in_thread(user_checkout.refuse_during_operation, repo.root)
    if await in_thread(user_checkout.fast_forward, repo, branch, runner.task.place.base, committed.commit, with_hooks):
        return True
    await replay_onto(runner, await in_thread(user_checkout.target_tip, repo, branch), committed, mover)
    return False


async def replay_onto(runner: TaskRunner, onto: str, committed: ev.Committed, mover: ConflictSource) -> None:
    """Puts the task's change on top of `onto`, in its worktree."""
    task, replays = runner.task, runner.task.counts[mover]
    if replays >= _MOST_REPLAYS:
        raise runner.pause_error(
            "merge_conflict", f"The code moved {replays} times while the change was being shipped."
        )
    merged = await replay_and_resolve(runner.workspace, task.place.base, committed.tree, onto, mover)
    # Only someone who is there can take a tree that was not checked.
    unchecked = (
        mover == "target"
        and runner.run.decider.asks_person("shipping")
        and not merged.conflicts
        and replays >= runner.route.regates
    )
    await runner.workspace.rebase(ev.TaskRebased(task.id, onto, merged.tree, merged.conflicts, unchecked, mover))
