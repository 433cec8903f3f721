import subprocess

import pytest

from forge_tui.git.checkout.pool import return_to_pool
from forge_tui.git.worktree import Worktree, choose_location, pool_folder
from tests.support.repos import SampleRepo


def open_worktree(repo, name):
    place = choose_location(repo.handle, name, "fix", from_edits=False)
    worktree = Worktree(repo.handle, place)
    worktree.create(place.base, None, pool_folder(repo.handle, "run"))
    return worktree


@pytest.mark.parametrize("split_index", [False, True])
def test_the_next_worktree_gets_the_files_that_still_serve_and_nothing_else(repo, split_index):
    """A split index is of no use away from its own git folder, so then all is written afresh."""
    repo.git("config", "core.splitIndex", str(split_index))
    repo.commit({".gitignore": "*.log\n", "edited.txt": "1", "moved.txt": "1", "gone.txt": "1"})
    repo.commit({"deep/er/same.txt": "1"})
    first = open_worktree(repo, "run1")
    SampleRepo.at(first.folder).write({"edited.txt": "2", "out/made.log": "", "new.txt": "", "README.md": None})
    written = (first.folder / "deep/er/same.txt").stat().st_mtime_ns
    server = subprocess.Popen(["sh", "-c", "read _; echo > dump.txt"], cwd=first.folder, stdin=subprocess.PIPE)
    return_to_pool(pool_folder(repo.handle, "run"), first.git)
    first.remove()
    repo.commit({"moved.txt": "3", "gone.txt": None})

    second = SampleRepo.at(open_worktree(repo, "run2").folder)
    server.communicate(b"\n")

    assert second.git("status", "--porcelain", "--ignored", "--branch") == "## forge/fix-run2"
    assert (second.read("edited.txt"), second.read("moved.txt")) == ("1", "3")
    assert split_index or (second.root / "deep/er/same.txt").stat().st_mtime_ns == written
