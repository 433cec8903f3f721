"""Taking back what a run changed, and nothing else. An undo is recorded as a change too, so it can be undone."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from stat import S_IMODE, S_IXUSR

from forge_tui.base.errors import ForgeError, Pause
from forge_tui.base.git import Repo
from forge_tui.base.text import one_line
from forge_tui.runs import events as ev
from forge_tui.runs.live import LiveRun
from forge_tui.runs.store import RunStore
from forge_tui.workspace import checkout
from forge_tui.workspace.backup import Backup, was_interrupted
from forge_tui.workspace.backup.store import Store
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
    with _keeping_permissions(repo, move):
        checkout.apply_change(repo, move.now, move.then)
    return move.now, move.then


@contextmanager
def _keeping_permissions(repo: Repo, move: Move) -> Iterator[None]:
    """git writes a file afresh, and knows only whether it is executable."""
    files = [repo.root / file.path for file in move.files if file.status == "changed"]
    modes = {file: S_IMODE(file.stat().st_mode) for file in files if file.is_file() and not file.is_symlink()}
    yield
    for file, mode in modes.items():
        if not file.is_symlink() and file.stat().st_mode & S_IXUSR == mode & S_IXUSR:
            file.chmod(mode)


def _message(plan: Plan, move: Move) -> str:
    change = move.change
    subject = one_line(f"revert: {'bring back ' if plan.redo else ''}{change.title}", 72)
    what = f"the undo of {change.task}" if plan.redo else change.task
    return f"{subject}\n\nThis takes back {what}, of run {plan.run_id}, which landed as\n{change.after}.\n"
