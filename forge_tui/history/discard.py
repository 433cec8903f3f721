"""Giving a run up: its unshipped work goes under refs, and its worktrees and branches go. Calls block."""

import shutil
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from forge_tui.base.errors import ForgeError, Pause
from forge_tui.base.git import Repo
from forge_tui.ecosystems.environment.inventory import take_inventory
from forge_tui.ecosystems.environment.provisioning import FolderEnvironment
from forge_tui.git.kept_work import KEPT_REFS, keep_files, kept_folder
from forge_tui.git.left_out.commit_filter import DEPENDENCIES
from forge_tui.git.left_out.ignored_work import tool_activity_of
from forge_tui.git.snapshot import keep_snapshot, take_snapshot
from forge_tui.git.trees import internal_commit, tree_with_files
from forge_tui.git.user_checkout import branch_contains, refuse_if_branch_busy
from forge_tui.git.worktree import Worktree, pool_folder, reconnect_worktrees, steps_ref_of
from forge_tui.history.queue import items_of, release_items
from forge_tui.journal import events as ev
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.open_milestones import open_milestones, release_milestone
from forge_tui.journal.state import RunState, TaskState
from forge_tui.journal.store import RunStore


class DiscardPlan(NamedTuple):
    """What a run holds."""

    state: RunState
    worktrees: list[TaskState]
    branches: list[str]  # Those with no shipped work on them.
    milestones: list[str]
    items: list[str]  # Of the backlog.


def plan_discard(repo: Repo, run_id: str) -> DiscardPlan:
    """Returns what discarding the run would remove. Raises a ForgeError if the run cannot be discarded."""
    if RunStore(repo).holder(run_id):
        raise ForgeError(f"Run {run_id} is still going.", "Stop it first, or wait for it to finish.")
    return _discard_plan(repo, RunStore(repo).load(run_id))


def discard_run(repo: Repo, run_id: str) -> tuple[DiscardPlan, list[str]]:
    """Discards the run, and returns what it held and the refs and folders that keep its work.

    If cut short, it can be given again.
    """
    plan_discard(repo, run_id)
    store = RunStore(repo)
    with store.hold(run_id, ""):
        state = store.load(run_id)
        reconnect_worktrees(repo, state)
        found = _discard_plan(repo, state)
        try:
            for branch in found.branches:
                refuse_if_branch_busy(repo, branch)
        except Pause as obstacle:  # Its advice is for a run that is shipping.
            raise ForgeError(obstacle.message, "Clear that up, and discard again.") from obstacle
        if not state.discarded:
            kept = _keep_work(repo, found)
            with closing(LiveRun(store.folder / run_id, state, attended=False)) as run:
                run.emit(ev.RunDiscarded(kept))
        for task in found.worktrees:
            Worktree(repo, task.place).remove()
        shutil.rmtree(pool_folder(repo, run_id), ignore_errors=True)
        for branch in found.branches:
            _delete_branch(repo, state, branch)
        for milestone in found.milestones:
            release_milestone(repo, milestone)
        release_items(repo, found.items)
    return found, state.discarded.kept if state.discarded else []


def _discard_plan(repo: Repo, state: RunState) -> DiscardPlan:
    tasks = [task for task in state.tasks.values() if task.place.branch]
    worktrees = [task for task in tasks if Path(task.place.folder).parent.exists()]
    milestones = [name for name, run_id in open_milestones(repo).items() if run_id == state.id]
    is_unfinished = state.status != "completed" or bool(milestones)
    gives_up = is_unfinished or bool(state.discarded)
    has_shipped = any(task.shipped for task in state.deliverables)
    items = items_of(repo, state.id) if gives_up and (is_unfinished or not has_shipped) else []
    found = DiscardPlan(state, worktrees, _own_branches(repo, state) if gives_up else [], milestones, items)
    if not (is_unfinished or worktrees or found.branches or items):
        if state.discarded:
            raise ForgeError(f"Run {state.id} is discarded already.", "`forge-tui show` says where its work is.")
        raise ForgeError(
            f"Run {state.id} is finished, and holds nothing.", f"To take its change back: forge-tui undo {state.id}"
        )
    return found


def _own_branches(repo: Repo, state: RunState) -> list[str]:
    """Returns the branches that go with the run.

    A branch that a finished task was left on is the person's, and so is one that they have checked out.
    """
    names, shipped = set(), set()
    for task in state.tasks.values():
        names |= {task.place.stack}
        if task.place.branch:
            names |= {task.place.branch, steps_ref_of(task.place).removeprefix("refs/heads/")}
        if task.shipped and task.shipped.mode == "branch":
            shipped.add(task.shipped.branch or task.place.branch)
    ours = {Path(task.place.folder).resolve() for task in state.tasks.values() if task.place.branch}
    branches = {name: repo.git.branch(name) for name in sorted(names - shipped) if name}
    return [name for name, (tip, folder) in branches.items() if tip and (not folder or folder.resolve() in ours)]


def _keep_work(repo: Repo, found: DiscardPlan) -> list[str]:
    state, kept = found.state, []
    for task in state.tasks.values():
        if task.place.branch and (task in found.worktrees or not task.shipped):
            kept += _keep_task(repo, state, task)
    refs = [name for name in kept if name.startswith(KEPT_REFS)]
    targets = {task.place.target for task in state.tasks.values() if task.kind != "step"}
    for branch in found.branches:
        tip = repo.git.branch(branch).tip
        is_held = refs and repo.git.answer("for-each-ref", "--contains", tip, *refs)
        if not is_held and not any(branch_contains(repo, target, tip) for target in targets if target):
            kept.append(_keep_commit(repo, f"{state.id}-{tip[:7]}", tip))
    if state.records:
        texts = {path: record.versions[-1] for path, record in state.records.items()}
        head = repo.git.resolve("HEAD")
        plans = internal_commit(repo.git, tree_with_files(repo.root, head, texts), head, "Plans of a discarded run")
        kept.append(_keep_commit(repo, f"{state.id}-plans", plans))
    return list(dict.fromkeys(kept))


def _keep_task(repo: Repo, state: RunState, task: TaskState) -> list[str]:
    """Saves a task's work, and returns the ref for its files and the folder for those that no commit takes."""
    worktree, label = Worktree(repo, task.place), f"Discarded: {task.title}"
    name, kept = worktree.home.name, []
    if worktree.exists:
        base = task.committed.commit if task.shipped and task.committed else task.place.base
        provided = FolderEnvironment(repo, worktree.home, worktree.folder, take_inventory(repo.root, ())).provided
        now = take_snapshot(worktree.folder, base, provided, traces=tool_activity_of(state, task))
        kept += worktree.keep_extras(files_differ=False)
        if now.files:
            kept.append(keep_snapshot(worktree.folder, label, name=name))
        outside = [path for path, reason in now.left_out.items() if reason != DEPENDENCIES]
        keep_files(worktree.folder, outside, kept_folder(repo, name), move=True)
    elif worktree.folder.exists() and not (worktree.folder / ".git").exists() and any(worktree.folder.iterdir()):
        raise ForgeError(
            f"The worktree {worktree.folder} has lost its .git file, so its work cannot be kept.",
            f"Run `git worktree repair {worktree.folder}`, or delete the folder. Then discard again.",
        )
    elif task.changes and task.changes.files and not task.shipped and repo.git.resolve(f"{task.changes.tree}^{{tree}}"):
        kept.append(_keep_commit(repo, name, internal_commit(repo.git, task.changes.tree, task.place.base, label)))
    return [*kept, str(kept_folder(repo, name))] if kept_folder(repo, name).exists() else kept


def _keep_commit(repo: Repo, name: str, commit: str) -> str:
    repo.git.raw("update-ref", f"{KEPT_REFS}/{name}", commit)
    return f"{KEPT_REFS}/{name}"


def _delete_branch(repo: Repo, state: RunState, branch: str) -> None:
    """Deletes a branch, once another ref holds its tip. Someone may have committed to it since an earlier try."""
    tip = repo.git.branch(branch).tip
    holders = repo.git.text("for-each-ref", "--format=%(refname)", "--contains", tip, KEPT_REFS, "refs/heads").split()
    if holders == [f"refs/heads/{branch}"]:
        _keep_commit(repo, f"{state.id}-{tip[:7]}", tip)
    repo.git.raw("update-ref", "-d", f"refs/heads/{branch}", tip)
