"""Shipping records that come with no code, such as an approved roadmap. There is nothing for a gate to check."""

from forge_tui.base.errors import Pause
from forge_tui.base.git import Repo
from forge_tui.base.threads import in_thread
from forge_tui.git import user_checkout
from forge_tui.git.commit import commit_message, make_commit
from forge_tui.git.crash_recovery import roll_back_interrupted_update
from forge_tui.git.hooks.installed import InstalledGitHooks
from forge_tui.git.trees import tree_with_files
from forge_tui.gsd.stores.records import write_records
from forge_tui.journal import events as ev
from forge_tui.journal.live_run import LiveRun
from forge_tui.journal.state import TaskState
from forge_tui.pipeline.context import RunContext
from forge_tui.pipeline.shipping.hook_consent import HookConsent
from forge_tui.pipeline.shipping.records import RecordEdits, as_committed, as_in_checkout
from forge_tui.pipeline.task_sandbox import policy_for
from forge_tui.pipeline.workspace import branch_lock


async def commit_pending_records(
    run_context: RunContext, task: TaskState, subject: str, *, asked_for: bool = False, or_wait: bool = False
) -> None:
    """Commits the task's pending `.gsd/` files, to the user's branch if they would want that.

    Otherwise they go to the milestone's branch, or with `or_wait`, stay pending for its first slice.
    """
    state = run_context.run.state
    record_edits = {path: record.onto for path, record in state.records.items() if record.task == task.id}
    if not record_edits or any(done.paths == sorted(record_edits) and not done.merged for done in state.published):
        return
    place = next((other.place for other in state.tasks.values() if other.place.stack), task.place)
    merges = bool(place.target) and _belongs_on_target(run_context.run, asked_for=asked_for)
    if not merges and or_wait:
        return
    branch = place.target if merges else place.stack
    with_hooks = merges and await _may_run_hooks(run_context, task, branch, subject)
    async with branch_lock(run_context.repo, branch):
        commit = await in_thread(
            _commit_to_branch, run_context.repo, task, branch, record_edits, commit_message(subject, "", ""), with_hooks
        )
    merged = merges and await in_thread(run_context.repo.git.current_branch) == branch
    run_context.run.emit(ev.Published(task.id, sorted(record_edits), branch, commit, merged))


def _belongs_on_target(run: LiveRun, *, asked_for: bool) -> bool:
    """Whether the person would want the records on their own branch, which must have all the run's code too."""
    ship = run.state.options.ship
    if ship in ("branch", "pr") or not run.decider.may_merge:
        return False
    is_wanted = asked_for or ship == "merge" or run.decider.asks_person("shipping")
    return is_wanted and all(task.shipped and task.shipped.mode == "merge" for task in run.state.deliverables)


async def _may_run_hooks(run_context: RunContext, task: TaskState, branch: str, subject: str) -> bool:
    run, repo = run_context.run, run_context.repo
    hooks = await in_thread(InstalledGitHooks, repo)
    policy = await in_thread(policy_for, run, run_context.setup, task)
    return await HookConsent(run, repo, policy, task.id).may_run_merge_hooks(hooks, branch, subject)


def _commit_to_branch(
    repo: Repo, task: TaskState, branch: str, record_edits: RecordEdits, message: str, with_hooks: bool
) -> str:
    """Returns the commit that has the records, or nothing if none can be committed.

    Done twice, it finds nothing left to commit.
    """
    roll_back_interrupted_update(repo)
    if not repo.git.resolve(f"refs/heads/{branch}"):
        repo.git.raw("branch", branch, task.place.base)
    kept_out = user_checkout.uncommittable_records(repo, record_edits)
    commit = tip = user_checkout.target_tip(repo, branch)
    tree = tree_with_files(repo.root, f"{tip}^{{tree}}", as_committed(repo, tip, record_edits, kept_out))
    if not repo.git.succeeds("diff-tree", "--quiet", tip, tree):
        commit = make_commit(repo.root, tree, tip, message)
        if not user_checkout.fast_forward(repo, branch, tip, commit, with_hooks):
            raise Pause("merge_conflict", f"{branch} moved just as the plans were committed.", "Resume to try again.")
    write_records(repo.root, as_in_checkout(repo, record_edits, kept_out))
    return commit if len(kept_out) < len(record_edits) else ""
