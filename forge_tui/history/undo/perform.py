"""Taking back what a run changed, and nothing else. An undo is recorded as a change too, so it can be undone."""

from contextlib import closing

from forge_tui.base.errors import ForgeError, Pause
from forge_tui.base.git import Repo
from forge_tui.base.text import one_line
from forge_tui.git import user_checkout
from forge_tui.git.commit import commit_message, make_commit
from forge_tui.git.kept_work import KEPT_REFS
from forge_tui.git.trees import internal_commit
from forge_tui.history.backup.apply import apply_with_backup, back_up_paths
from forge_tui.history.backup.chat import ChatBackup, was_interrupted
from forge_tui.history.backup.store import BackupStore, FileVersion
from forge_tui.history.undo.plan import UndoAction, UndoPlan, UndoTarget, build_undo_plan
from forge_tui.history.undo.restore_files import restore_from_backup
from forge_tui.journal import events as ev
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.store import RunStore


def plan_undo(repo: Repo, target: UndoTarget) -> UndoPlan:
    """Returns what an undo would do. Raises a ForgeError that names the overlap if it cannot be done cleanly."""
    if RunStore(repo).holder(target.run_id):
        raise ForgeError(f"Run {target.run_id} is still going.", "Stop it first, or wait for it to finish.")
    _finish_interrupted(repo, target.run_id)
    return build_undo_plan(repo, target)


def _finish_interrupted(repo: Repo, run_id: str) -> None:
    """Records what a command did, for a chat that died while it ran."""
    store = RunStore(repo)
    folder = store.folder / run_id
    if was_interrupted(folder):
        with store.hold(run_id, ""), closing(LiveRun(folder, store.load(run_id), attended=False)) as run:
            ChatBackup(run, repo).finish_interrupted_blocking()


def perform_undo(repo: Repo, target: UndoTarget) -> UndoPlan:
    """Undoes the target, and returns what was done.

    It plans afresh, since the files may have changed after a preview.
    """
    store = RunStore(repo)
    _finish_interrupted(repo, target.run_id)
    with store.hold(target.run_id, ""):
        plan, state = build_undo_plan(repo, target), store.load(target.run_id)
        with closing(LiveRun(store.folder / target.run_id, state, attended=False)) as run:
            for move in plan.moves:
                try:
                    before, after = _perform_action(repo, plan, move)
                except Pause as obstacle:  # Its advice is for a run that is shipping.
                    raise ForgeError(obstacle.message, "Clear that up, and undo again.") from obstacle
                run.emit(ev.Undone(move.change.task, move.change.mode, before, after, move.change.turn))
    return plan


def kept_ref(plan: UndoPlan, move: UndoAction) -> str:
    """Returns the ref that keeps what the action takes away, so that it can be brought back."""
    return f"{KEPT_REFS}/undo-{plan.run_id}-{(move.now or move.then)[:7]}"


def _perform_action(repo: Repo, plan: UndoPlan, move: UndoAction) -> tuple[str, str]:
    git, branch = repo.git, move.change.branch
    if move.restoration:
        user_checkout.refuse_during_operation(repo.root)
        record = BackupStore(repo).save(plan.run_id, move.restoration.delta)
        restore_from_backup(repo, move.restoration.delta)
        return "", record
    if move.change.mode == "branch":
        user_checkout.refuse_if_branch_busy(repo, branch)
        order = f"delete refs/heads/{branch} {move.now}" if move.now else f"create refs/heads/{branch} {move.then}"
        git.raw(
            "update-ref", "--stdin", feed=f"update {kept_ref(plan, move)} {move.now or move.then}\n{order}\n".encode()
        )
        return move.now, move.then
    if move.change.mode == "merge":
        tip = user_checkout.target_tip(repo, branch)
        commit = make_commit(repo.root, move.then, tip, _message(plan, move))
        if git.resolve(f"{tip}^{{tree}}") != move.now or not user_checkout.fast_forward(repo, branch, tip, commit):
            raise ForgeError(f"{branch} has just moved.", "Undo again.")
        return tip, commit
    user_checkout.refuse_during_operation(repo.root)
    both = internal_commit(git, move.now, internal_commit(git, move.then, "", "After the undo"), "Before the undo")
    git.raw("update-ref", kept_ref(plan, move), both)
    originals = _originals(repo, plan, move)
    apply_with_backup(repo, plan.run_id, move.now, move.then)
    restore_from_backup(repo, {path: (None, original) for path, original in originals.items()})
    return move.now, move.then


def _originals(repo: Repo, plan: UndoPlan, move: UndoAction) -> dict[str, FileVersion]:
    """Returns the exact files from before a task was applied, of those that nobody has touched since."""
    if plan.redo or not move.change.copies:
        return {}
    applied = BackupStore(repo).load(move.change.copies[-1])
    now = back_up_paths(repo, applied)
    untouched = {path: old for path, (old, new) in applied.items() if path in now and now[path] == new}
    return {path: old for path, old in untouched.items() if old and not old.is_folder}


def _message(plan: UndoPlan, move: UndoAction) -> str:
    change = move.change
    subject = one_line(f"revert: {'bring back ' if plan.redo else ''}{change.title}", 72)
    what = f"the undo of {change.task}" if plan.redo else change.task
    return commit_message(subject, f"This takes back {what}, of run {plan.run_id}, which landed as {change.after}.", "")
