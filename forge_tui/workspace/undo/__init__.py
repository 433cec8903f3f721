"""Taking back what a run changed, and nothing else. An undo is recorded as a change too, so it can be undone."""

from contextlib import closing

from forge_tui.base.errors import ForgeError, Pause
from forge_tui.base.git import Repo
from forge_tui.base.text import one_line
from forge_tui.runs import events as ev
from forge_tui.runs.live import LiveRun
from forge_tui.runs.store import RunStore
from forge_tui.workspace import checkout
from forge_tui.workspace.applying import apply_with_copies, versions_of
from forge_tui.workspace.backup import Backup, was_interrupted
from forge_tui.workspace.backup.store import Store, Version
from forge_tui.workspace.commit import make_commit
from forge_tui.workspace.kept import KEPT
from forge_tui.workspace.trees import internal_commit
from forge_tui.workspace.undo.files import restore
from forge_tui.workspace.undo.plan import Move, Plan, Target, make_plan


def plan_undo(repo: Repo, target: Target) -> Plan:
    """The preview. Raises a ForgeError that names the overlap if the undo cannot be done cleanly."""
    if RunStore(repo).holder(target.run_id):
        raise ForgeError(f"Run {target.run_id} is still going.", "Stop it first, or wait for it to finish.")
    _finish_interrupted(repo, target.run_id)
    return make_plan(repo, target)


def _finish_interrupted(repo: Repo, run_id: str) -> None:
    """A chat that died during a command has not yet recorded what the command did."""
    store = RunStore(repo)
    folder = store.folder / run_id
    if was_interrupted(folder):
        with store.hold(run_id, ""), closing(LiveRun(folder, store.load(run_id), attended=False)) as run:
            Backup(run, repo).finish_interrupted_blocking()


def carry_out(repo: Repo, target: Target) -> Plan:
    """It plans afresh, since the files may have changed after a preview."""
    store = RunStore(repo)
    _finish_interrupted(repo, target.run_id)
    with store.hold(target.run_id, ""):
        plan, state = make_plan(repo, target), store.load(target.run_id)
        with closing(LiveRun(store.folder / target.run_id, state, attended=False)) as run:
            for move in plan.moves:
                try:
                    before, after = _make(repo, plan, move)
                except Pause as obstacle:  # Its advice is for a run that is shipping.
                    raise ForgeError(obstacle.message, "Clear that up, and undo again.") from obstacle
                run.emit(ev.Undone(move.change.task, move.change.mode, before, after, move.change.turn))
    return plan


def kept_ref(plan: Plan, move: Move) -> str:
    """It keeps what the move takes away, and so keeps the way back open."""
    return f"{KEPT}/undo-{plan.run_id}-{(move.now or move.then)[:7]}"


def _make(repo: Repo, plan: Plan, move: Move) -> tuple[str, str]:
    git, branch = repo.git, move.change.branch
    if move.restoration:
        checkout.refuse_during_operation(repo.root)
        record = Store(repo).save(plan.run_id, move.restoration.delta)
        restore(repo, move.restoration.delta)
        return "", record
    if move.change.mode == "branch":
        checkout.refuse_if_claimed(repo, branch)
        order = f"delete refs/heads/{branch} {move.now}" if move.now else f"create refs/heads/{branch} {move.then}"
        git.raw(
            "update-ref", "--stdin", feed=f"update {kept_ref(plan, move)} {move.now or move.then}\n{order}\n".encode()
        )
        return move.now, move.then
    if move.change.mode == "merge":
        tip = checkout.tip_of(repo, branch)
        commit = make_commit(repo.root, move.then, tip, _message(plan, move))
        if git.resolve(f"{tip}^{{tree}}") != move.now or not checkout.fast_forward(repo, branch, tip, commit):
            raise ForgeError(f"{branch} has just moved.", "Undo again.")
        return tip, commit
    checkout.refuse_during_operation(repo.root)
    both = internal_commit(git, move.now, internal_commit(git, move.then, "", "After the undo"), "Before the undo")
    git.raw("update-ref", kept_ref(plan, move), both)
    originals = _originals(repo, plan, move)
    apply_with_copies(repo, plan.run_id, move.now, move.then)
    restore(repo, {path: (None, original) for path, original in originals.items()})
    return move.now, move.then


def _originals(repo: Repo, plan: Plan, move: Move) -> dict[str, Version]:
    """The exact files from before a task was applied, of those that nobody has touched since."""
    if plan.redo or not move.change.copies:
        return {}
    applied = Store(repo).load(move.change.copies[-1])
    now = versions_of(repo, applied)
    untouched = {path: old for path, (old, new) in applied.items() if path in now and now[path] == new}
    return {path: old for path, old in untouched.items() if old and not old.is_folder}


def _message(plan: Plan, move: Move) -> str:
    change = move.change
    subject = one_line(f"revert: {'bring back ' if plan.redo else ''}{change.title}", 72)
    what = f"the undo of {change.task}" if plan.redo else change.task
    return f"{subject}\n\nThis takes back {what}, of run {plan.run_id}, which landed as\n{change.after}.\n"
