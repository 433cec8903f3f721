"""A milestone's branch, on which its slices wait for their merges."""

from forge_tui.base.git import Repo
from forge_tui.git.commit import make_commit
from forge_tui.git.user_checkout import branch_contains, fast_forward, refuse_if_branch_busy
from forge_tui.journal.state import RunState


def update_milestone_branch(repo: Repo, stack: str, target: str, *, spent: bool) -> str:
    """Brings the branch up to date with `target`, and returns its tip. `spent`: all that it holds has merged."""
    git, ref = repo.git, f"refs/heads/{stack}"
    tip, theirs = git.resolve(ref), git.resolve(f"refs/heads/{target}") or git.resolve(target)
    if not tip or (spent and theirs and not git.branch(stack).checkout):
        refuse_if_branch_busy(repo, stack)
        git.raw("update-ref", ref, theirs or "HEAD")
    elif theirs and not branch_contains(repo, stack, theirs):
        # After a conflict it stays as it is. Each slice then meets that conflict as it ships, with an agent at hand.
        tree = git.answer("merge-tree", "--write-tree", tip, theirs)
        if tree:
            merge = make_commit(repo.root, tree, tip, f"Merge {target} into {stack}\n", theirs)
            fast_forward(repo, stack, tip, theirs if branch_contains(repo, target, tip) else merge)
    return git.resolve(ref)


def delete_branch_if_merged(repo: Repo, stack: str, target: str, state: RunState) -> bool:
    """Deletes the milestone's branch if the target has all that the run made, and returns whether it has."""
    tip = repo.git.resolve(f"refs/heads/{stack}")
    if tip and not is_fully_merged(state) and not branch_contains(repo, target, tip):
        return False
    repo.git.run("branch", "-D", stack)  # git keeps it if it is checked out.
    return True


def is_fully_merged(state: RunState) -> bool:
    """Whether all that went onto the branch has been merged since."""
    stacked = (state.tasks[name].shipped for name in state.stack)
    return all(done and done.mode == "merge" for done in stacked) and not state.unmerged
