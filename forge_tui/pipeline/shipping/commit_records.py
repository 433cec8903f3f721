"""Shipping records that come with no code, such as an approved roadmap. There is nothing for a gate to check."""

from forge_tui.base.errors import Pause
from forge_tui.base.threads import in_thread
from forge_tui.git import user_checkout
from forge_tui.git.commit import commit_message, make_commit
from forge_tui.git.crash_recovery import roll_back_interrupted_update
from forge_tui.git.hooks.installed import InstalledGitHooks
from forge_tui.git.trees import tree_with_files
from forge_tui.gsd.stores.records import write_records
from forge_tui.journal import events as ev
from forge_tui.pipeline.roles import RoleRunner
from forge_tui.pipeline.shipping.git_hooks import may_run_merge_hooks
from forge_tui.pipeline.shipping.records import RecordEdits, as_committed, as_in_checkout
from forge_tui.pipeline.task import branch_lock


async def commit_pending_records(
    desk: RoleRunner, subject: str, *, asked_for: bool = False, or_wait: bool = False
) -> None:
    """To the target if the person would want that. Otherwise beside the slices, or with `or_wait`, in the first."""
    state = desk.run.state
    record_edits = {path: record.onto for path, record in state.records.items() if record.task == desk.task.id}
    if not record_edits or any(done.paths == sorted(record_edits) and not done.merged for done in state.published):
        return
    place = next((task.place for task in state.tasks.values() if task.place.stack), desk.task.place)
    ship = state.options.ship
    wanted = ship not in ("branch", "pr") and (asked_for or ship == "merge" or desk.run.attended)
    all_merged = all(task.shipped and task.shipped.mode == "merge" for task in state.deliverables)
    merges = bool(wanted and all_merged and place.target and not state.options.headless)
    if not merges and or_wait:
        return
    branch = place.target if merges else place.stack
    with_hooks = merges and await may_run_merge_hooks(
        desk, await in_thread(InstalledGitHooks, desk.repo), branch, subject
    )
    async with branch_lock(desk.repo, branch):
        commit = await in_thread(
            _commit_to_branch, desk, branch, record_edits, commit_message(subject, "", ""), with_hooks
        )
    merged = merges and await in_thread(desk.repo.git.current_branch) == branch
    desk.run.emit(ev.Published(desk.task.id, sorted(record_edits), branch, commit, merged))


def _commit_to_branch(desk: RoleRunner, branch: str, record_edits: RecordEdits, message: str, with_hooks: bool) -> str:
    """Done twice, it finds nothing left to commit."""
    repo = desk.repo
    roll_back_interrupted_update(repo)
    if not repo.git.resolve(f"refs/heads/{branch}"):
        repo.git.raw("branch", branch, desk.task.place.base)
    kept_out = user_checkout.uncommittable_records(repo, record_edits)
    commit = tip = user_checkout.target_tip(repo, branch)
    tree = tree_with_files(repo.root, f"{tip}^{{tree}}", as_committed(repo, tip, record_edits, kept_out))
    if not repo.git.succeeds("diff-tree", "--quiet", tip, tree):
        commit = make_commit(repo.root, tree, tip, message)
        if not user_checkout.fast_forward(repo, branch, tip, commit, with_hooks):
            raise Pause("merge_conflict", f"{branch} moved just as the plans were committed.", "Resume to try again.")
    write_records(repo.root, as_in_checkout(repo, record_edits, kept_out))
    return commit if len(kept_out) < len(record_edits) else ""
