"""A branch that a rebase or a bisect will come back to is not moved, whichever worktree that is in."""

import subprocess

import pytest

from forge_tui.base.errors import Pause
from forge_tui.base.git import Repo
from forge_tui.git.milestone_branch import update_milestone_branch
from forge_tui.git.user_checkout import fast_forward

OPERATIONS = {
    "rebase": "git rebase --exec false HEAD~1",
    "rebase by patches": "git rebase --apply --onto HEAD~2 HEAD~1",
    "rebase of a branch above it": "git switch -c top && git commit --allow-empty -m Top && "
    "git rebase --update-refs --exec false HEAD~2",
    "bisect": "git bisect start HEAD HEAD~2",
}


@pytest.mark.parametrize("in_main_checkout", [False, True])
@pytest.mark.parametrize("operation", OPERATIONS)
def test_the_branch_moves_only_once_the_operation_has_ended(repo, tmp_path, operation, in_main_checkout):
    tip = [repo.commit({"f": f"{number}\n"}) for number in range(3)][-1]
    commit = repo.git("commit-tree", "-p", tip, "-m", "Task", "HEAD^{tree}")
    repo.git("branch", "newer", commit)
    other = tmp_path / "other"
    repo.git("worktree", "add", "-q", "--detach", other)
    busy, ours = (repo.root, other) if in_main_checkout else (other, repo.root)
    subprocess.run(f"git switch -c target && {OPERATIONS[operation]}", shell=True, cwd=busy, capture_output=True)
    handle = Repo(ours, repo.handle.common_dir)
    handle.private_folder.mkdir(exist_ok=True)

    with pytest.raises(Pause, match=f"of target is under way in {busy}"):
        fast_forward(handle, "target", tip, commit)
    with pytest.raises(Pause, match="of target is under way"):
        update_milestone_branch(handle, "target", "newer", spent=True)
    assert repo.git("rev-parse", "target") == tip

    repo.git("-C", busy, *(("bisect", "reset") if operation == "bisect" else ("rebase", "--abort")))
    assert fast_forward(handle, "target", tip, commit)
