import subprocess

import pytest

from forge_tui.base.errors import ForgeError
from forge_tui.prove.subject import working_change
from tests.support.repos import SampleRepo


def paths(repo, ref=None):
    return [file.path for file in working_change(repo.handle, ref).files]


def clone(repo, *options):
    repo.git("clone", "-q", *options, f"file://{repo.root}", "../clone")
    return SampleRepo.at(repo.root.with_name("clone"))


def test_a_branch_is_judged_from_where_it_left_the_default_branch_with_its_uncommitted_work(repo):
    repo.git("branch", "topic")
    repo.commit({"later.txt": "1"})
    repo.git("switch", "-q", "topic")
    repo.commit({"committed.txt": "1"})
    repo.write({"new.txt": "1"})

    assert paths(repo) == paths(repo, "main...") == ["committed.txt", "new.txt"]
    assert paths(repo, "HEAD") == ["new.txt"]
    assert "--base main..." in working_change(repo.handle, "main").notes[0]
    assert repo.git("status", "--porcelain") == "?? new.txt"


def test_the_upstream_comes_first_unless_everything_is_pushed(repo):
    mine = clone(repo)
    mine.git("switch", "-qc", "topic")
    mine.commit({"pushed.txt": "1"})
    mine.git("push", "-qu", "origin", "topic")
    assert paths(mine) == ["pushed.txt"]

    mine.commit({"unpushed.txt": "1"})
    assert paths(mine) == ["unpushed.txt"]


def test_a_base_that_is_not_there_is_explained(repo, tmp_path):
    repo.commit({"a.txt": "1"})

    with pytest.raises(ForgeError, match="`--nope` is not in this repository"):
        paths(repo, "--nope")
    with pytest.raises(ForgeError, match="shallow"):
        paths(clone(repo, "--depth=1"), "HEAD~1")
    with pytest.raises(ForgeError, match="no commits"):
        paths(SampleRepo(tmp_path / "empty"))


def test_a_merge_in_progress_is_not_judged(repo):
    repo.git("branch", "other")
    repo.commit({"README.md": "ours"})
    repo.git("switch", "-q", "other")
    repo.commit({"README.md": "theirs"})
    subprocess.run(["git", "merge", "main"], cwd=repo.root, capture_output=True)

    with pytest.raises(ForgeError, match="A merge is under way"):
        paths(repo)
