"""Shipping records that come with no code, such as an approved roadmap. There is nothing for a gate to check."""

from forge_tui.base.errors import Pause
from forge_tui.base.threads import in_thread
from forge_tui.gsd.stores.records import write_records
from forge_tui.pipeline.desk import Desk
from forge_tui.pipeline.hooks import may_run_merge_hooks
from forge_tui.pipeline.job import turn_at
from forge_tui.pipeline.records import Amendments, as_committed, as_in_checkout
from forge_tui.runs import events as ev
from forge_tui.workspace import checkout
from forge_tui.workspace.commit import commit_message, make_commit
from forge_tui.workspace.hooks.installed import Hooks
from forge_tui.workspace.torn import mend
from forge_tui.workspace.trees import with_files


async def publish(desk: Desk, subject: str, *, asked_for: bool = False, or_wait: bool = False) -> None:
    """To the target if the person would want that. Otherwise beside the slices, or with `or_wait`, in the first."""
    state = desk.run.state
    amendments = {path: record.onto for path, record in state.records.items() if record.task == desk.task.id}
    if not amendments or any(done.paths == sorted(amendments) and not done.merged for done in state.published):
        return
    place = next((task.place for task in state.tasks.values() if task.place.stack), desk.task.place)
    ship = state.options.ship
    wanted = ship not in ("branch", "pr") and (asked_for or ship == "merge" or desk.run.attended)
    all_merged = all(task.shipped and task.shipped.mode == "merge" for task in state.deliverables)
    merges = bool(wanted and all_merged and place.target and not state.options.headless)
    if not merges and or_wait:
        return
    branch = place.target if merges else place.stack
    with_hooks = merges and await may_run_merge_hooks(desk, await in_thread(Hooks, desk.repo), branch, subject)
    async with turn_at(desk.repo, branch):
        commit = await in_thread(_land, desk, branch, amendments, commit_message(subject, "", ""), with_hooks)
    merged = merges and await in_thread(desk.repo.git.current_branch) == branch
    desk.run.emit(ev.Published(desk.task.id, sorted(amendments), branch, commit, merged))


def _land(desk: Desk, branch: str, amendments: Amendments, message: str, with_hooks: bool) -> str:
    """Done twice, it finds nothing left to commit."""
    repo = desk.repo
    mend(repo)
    if not repo.git.resolve(f"refs/heads/{branch}"):
        repo.git.raw("branch", branch, desk.task.place.base)
    kept_out = checkout.uncommittable(repo, amendments)
    commit = tip = checkout.tip_of(repo, branch)
    tree = with_files(repo.root, f"{tip}^{{tree}}", as_committed(repo, tip, amendments, kept_out))
    if not repo.git.succeeds("diff-tree", "--quiet", tip, tree):
        commit = make_commit(repo.root, tree, tip, message)
        if not checkout.fast_forward(repo, branch, tip, commit, with_hooks):
            raise Pause("merge_conflict", f"{branch} moved just as the plans were committed.", "Resume to try again.")
    write_records(repo.root, as_in_checkout(repo, amendments, kept_out))
    return commit if len(kept_out) < len(amendments) else ""
