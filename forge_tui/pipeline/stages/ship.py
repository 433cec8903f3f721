"""The stage that commits what passed, and merges it, applies it or leaves it on its branch."""

from forge_tui.base.errors import Pause
from forge_tui.base.text import first_few
from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.roles import is_migration
from forge_tui.git import user_checkout
from forge_tui.git.crash_recovery import roll_back_interrupted_update
from forge_tui.git.trees import texts_in
from forge_tui.git.worktree import working_files_commit
from forge_tui.gsd.stores.records import write_records
from forge_tui.history.backup.apply import apply_with_backup
from forge_tui.journal import events as ev
from forge_tui.journal.evidence import GateReport
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.state import TaskState
from forge_tui.pipeline.shipping.commit_and_merge import commit, gate_report_of, is_merged_into, merge_into, replay_onto
from forge_tui.pipeline.shipping.records import RecordEdits, as_in_checkout
from forge_tui.pipeline.shipping.ship_decision import choose_ship_mode, ship_warnings
from forge_tui.pipeline.task import TaskRunner
from forge_tui.pipeline.workspace import TaskWorkspace


async def run(runner: TaskRunner) -> bool:
    task, report = runner.task, await gate_report_of(runner)
    runner.enter("ship")
    await in_thread(roll_back_interrupted_update, runner.workspace.repo)
    if _accept_changed_tests(runner.run, task, report):
        return False
    record_edits = await runner.strategy.record_edits(runner.run_context, runner.assignment, report)
    committed = await commit(runner, report, record_edits)
    mode = await choose_ship_mode(runner, report) if committed else None
    if not committed or not mode:
        return False
    if mode == "merge" and not await merge_into(runner, task.place.target, committed, "target"):
        return False
    if mode == "apply" and not await _apply(runner, committed):
        return False
    is_stacked = (
        mode == "branch" and task.stacked and await is_merged_into(runner.workspace.repo, task.place.stack, committed)
    )
    delivered = await in_thread(_deliver_records, runner.workspace, mode, record_edits, committed)
    notes = await in_thread(_notes, runner.workspace, mode, report)
    runner.run.emit(
        ev.Shipped(task.id, mode, committed.commit, notes, task.place.stack if is_stacked else "", delivered)
    )
    return True


def _accept_changed_tests(run: LiveRun, task: TaskState, report: GateReport) -> bool:
    """Accepts the changed tests that the person saw when they chose to merge, and returns whether there were any.

    The gate then judges again, from what it has run.
    """
    decision = task.decision
    if not decision or decision.mode == "branch" or decision.report.tree != report.tree:
        return False
    if report.verification == "failed":  # What ships over a failed gate must never come to read as verified.
        return False
    shown = sorted({test.fingerprint for test in decision.report.weakened} - task.accepted)
    if shown:
        run.emit(ev.TestsAccepted(task.id, shown))
    return bool(shown)


async def _apply(runner: TaskRunner, committed: ev.Committed) -> bool:
    """Applies the change to the user's working files. Returns False if they had moved, and it was replayed instead."""
    repo, place = runner.workspace.repo, runner.task.place
    await runner.workspace.lock_branch(place.target)
    await in_thread(user_checkout.refuse_during_operation, repo.root)
    if place.target and await in_thread(repo.git.current_branch) != place.target:
        raise Pause(
            "environment",
            f"The task began on {place.target}, and your checkout is no longer on it.",
            "Switch back and resume, or resume with --ship branch.",
        )
    working = await in_thread(working_files_commit, repo)
    if await in_thread(user_checkout.holds_change, repo, working, place.base, committed.tree):
        return True
    if await in_thread(repo.git.succeeds, "diff-tree", "--quiet", place.base, working):
        record = await in_thread(apply_with_backup, repo, runner.run.state.id, place.base, committed.tree)
        runner.run.emit(ev.FilesChanged(runner.task.id, record))
        return True
    await replay_onto(runner, working, committed, "target")
    return False


def _deliver_records(
    workspace: TaskWorkspace, mode: ev.ShipMode, record_edits: RecordEdits, committed: ev.Committed
) -> list[str]:
    """Writes the records that no commit brings, and returns all that the checkout now has."""
    if not record_edits and not committed.kept_out:
        return []
    in_place = list(record_edits) if mode == "apply" else committed.kept_out
    # A new one is written as the commit has it, to the second, so that an undo knows it.
    new = [path for path in in_place if path not in committed.kept_out and not (workspace.repo.root / path).exists()]
    as_shipped = {path: text for path, text in texts_in(workspace.repo, committed.commit, new).items() if text}
    write_records(workspace.repo.root, as_in_checkout(workspace.repo, record_edits, in_place) | as_shipped)
    arrived = mode == "merge" and workspace.repo.git.current_branch() == workspace.task.place.target
    delivered = list(record_edits) if arrived else in_place
    return [path for path in delivered if path in workspace.run.state.records]


def _notes(workspace: TaskWorkspace, mode: ev.ShipMode, report: GateReport) -> list[str]:
    task = workspace.task
    notes = [] if task.decision else ship_warnings(task)  # Whoever decided has seen them.
    if install := workspace.sandbox.environment.needed_install(task.place.base, report.tree):
        notes.append(f"The dependencies changed. In your checkout, run: {install}")
    added = [file.path for file in task.changes.files if file.status == "added"] if task.changes else []
    if migrations := list(filter(is_migration, added)):
        notes.append(f"It adds a migration, which is yours to apply: {first_few(migrations, 3)}")
    if mode == "branch" and task.stacked and task.committed and task.committed.commit != task.stacked.commit:
        notes.append(f"It has changed since it went onto {task.place.stack}, so later slices there lack that change.")
    if mode == "branch" and task.place.from_edits:
        notes.append("Below the task's commit, the branch has one with your uncommitted edits.")
    return notes
