from forge_tui.git.kept_work import SnapshotPins


def test_a_resumed_task_keeps_the_snapshots_that_were_pinned_before(repo):
    trees = [repo.git("rev-parse", repo.commit({"a.txt": text}) + "^{tree}") for text in "123"]
    SnapshotPins(repo.handle.git, "run", "T").add(trees[0])
    resumed = SnapshotPins(repo.handle.git, "run", "T")
    resumed.add(trees[1])
    resumed.add(trees[2])

    ref = repo.git("for-each-ref", "--format=%(refname)", "refs/forge-tui/trees")
    assert repo.git("ls-tree", "--name-only", ref).split() == sorted(trees)
