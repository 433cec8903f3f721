"""A change goes from a worktree through the gate's checkout to the user's branch, in every kind of repository."""

import pytest

from forge_tui.base.git import find_repo
from forge_tui.gate.checkout import Checkout
from forge_tui.gate.trees import Trees
from forge_tui.git.commit import make_commit
from forge_tui.git.copies import fill_submodules
from forge_tui.git.left_out.git_crypt import UNENCRYPTED
from forge_tui.git.shared_clone import make_shared_clone
from forge_tui.git.snapshot import take_snapshot
from forge_tui.git.user_checkout import fast_forward
from forge_tui.git.working_files import check_filters
from forge_tui.git.worktree import Worktree, choose_location
from tests.support import repo_kinds as kinds
from tests.support.repos import SampleRepo


def files_of(folder):
    """What a check sees there."""
    paths = [path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts]
    return {path.relative_to(folder): (path.is_symlink(), path.read_bytes()) for path in paths}


def start_task(user):
    repo = find_repo(user.root)
    repo.private_folder.mkdir(exist_ok=True)
    place = choose_location(repo, "run-0001", "task", from_edits=False)
    worktree = Worktree(repo, place)
    worktree.create(place.base, None)
    return repo, place, worktree


def gate_of(repo, folder):
    trees = Trees(repo, folder / "objects.git")
    return trees, Checkout(repo, trees, folder / "1")


@pytest.mark.parametrize("kind", kinds.KINDS)
def test_the_worktree_and_the_gate_see_the_users_files_and_the_change_merges(kind, repo, tmp_path):
    user = kind(kinds.fill(repo))
    handle, place, worktree = start_task(user)
    check_filters(handle)
    fill_submodules(user.root, worktree.folder, tmp_path / "submodules/work")
    assert files_of(worktree.folder) == files_of(user.root)

    change = {"app/answer.txt": "42\n", "app/data.bin": "new content\n", "app/new.txt": "new\n"}
    SampleRepo.at(worktree.folder).write(change)
    snapshot = take_snapshot(worktree.folder, place.base)
    assert [file.path for file in snapshot.files] == sorted(change)

    trees, gate = gate_of(handle, tmp_path / "gate")
    gate.hold(trees.overlay(trees.code_of(snapshot.tree), {"app/absent.txt": None}), place.base, ())
    fill_submodules(user.root, gate.root, tmp_path / "submodules/gate")
    (gate.root / "app/new.txt").touch()
    assert gate.rewritten() == [] and (gate.root / "app/data.bin").read_text() == "new content\n"
    assert "app/answer.txt" in trees.mentioning(snapshot.tree, ["42"])

    commit = make_commit(user.root, snapshot.tree, place.base, "fix: the answer")
    worktree.point_at(commit)
    assert fast_forward(handle, "main", place.base, commit)
    worktree.remove()
    if kind is kinds.lfs_skip_smudge:
        user.git("lfs", "checkout")
    assert files_of(gate.root) == files_of(user.root), "the gate judged the very files that the user now has"
    assert (user.read("app/answer.txt"), user.read("app/data.bin")) == ("42\n", "new content\n")
    assert handle.git.uncommitted() == [] and handle.git.message_of("main").strip() == "fix: the answer"
    if kind in (kinds.git_crypt, kinds.lfs, kinds.lfs_skip_smudge):
        assert b"new content" not in handle.git.file_at("main", "app/data.bin"), "it went through the filter"


@pytest.mark.parametrize("kind", [kinds.blobless, kinds.treeless])
def test_an_older_commit_of_a_partial_clone_is_fetched_when_it_is_needed(kind, repo, tmp_path):
    handle = find_repo(kind(kinds.fill(repo)).root)
    older = handle.git.resolve("HEAD^")
    trees, gate = gate_of(handle, tmp_path / "gate")
    gate.hold(trees.code_of(older), older, ())
    make_shared_clone(handle, tmp_path / "copy", older)

    for folder in (gate.root, tmp_path / "copy"):
        assert (folder / "far/notes.txt").read_text().startswith("older")


@pytest.mark.parametrize("kind", [kinds.sparse_cone, kinds.sparse_patterns, kinds.sparse_index])
def test_a_change_outside_a_sparse_checkout_is_gated_and_outlives_its_worktree(kind, repo, tmp_path):
    handle, place, worktree = start_task(kind(kinds.fill(repo)))
    SampleRepo.at(worktree.folder).write({"far/new.txt": "new\n"})
    tree = take_snapshot(worktree.folder, place.base).tree
    trees, gate = gate_of(handle, tmp_path / "gate")

    gate.hold(tree, place.base, ())
    assert [path.name for path in (gate.root / "far").iterdir()] == ["new.txt"] and gate.rewritten() == []
    gate.hold(trees.code_of(place.base), place.base, ())
    assert not (gate.root / "far/new.txt").exists(), "the baseline does not have the task's file"

    worktree.remove()
    worktree.create(place.base, tree)
    assert take_snapshot(worktree.folder, place.base).tree == tree
    assert "far/notes.txt" not in handle.git.present_files()


@pytest.mark.parametrize("move", ["to a new commit", "to a commit that was not fetched", "away"])
def test_a_submodule_that_the_user_moves_meanwhile_is_not_the_tasks_change(move, repo, tmp_path):
    user = kinds.submodule_recurse(repo)
    _, _, worktree = start_task(user)
    fill_submodules(user.root, worktree.folder, tmp_path / "submodules")
    if move == "away":
        user.git("rm", "-q", "lib")
    else:
        library = SampleRepo.at(user.root / "lib" if move == "to a new commit" else user.root.with_name("library"))
        user.git("update-index", "--cacheinfo", f"160000,{library.commit({'more.txt': ''})},lib")
    user.git("commit", "-qm", "Move the library")
    newer = user.git("rev-parse", "HEAD")
    worktree.load(newer)
    worktree.point_at(newer)

    snapshot = take_snapshot(worktree.folder, newer)
    assert (snapshot.files, snapshot.left_out) == ([], {})
    assert (worktree.folder / "lib/more.txt").exists() == (move == "to a new commit")


@pytest.mark.parametrize("mishap", ["locked", "attribute removed"])
def test_what_git_crypt_would_not_encrypt_stays_out_of_the_commit(mishap, repo):
    user = kinds.git_crypt(kinds.fill(repo))
    if mishap == "locked":
        user.git("crypt", "lock")
    _, place, worktree = start_task(user)
    other = {"app/new.bin": "secret\n"} if mishap == "locked" else {".gitattributes": ""}
    SampleRepo.at(worktree.folder).write({"app/data.bin": "secret\n", "app/answer.txt": "42\n", **other})
    snapshot = take_snapshot(worktree.folder, place.base)

    assert not worktree.git.succeeds("grep", "-q", "secret", snapshot.tree)
    assert snapshot.left_out["app/data.bin"] == UNENCRYPTED
    assert "app/answer.txt" in [file.path for file in snapshot.files]
