"""Whole runs in repositories that are out of the ordinary."""

import os
import shutil

import pytest

from forge_tui.base.errors import ForgeError
from forge_tui.journal.file import read_journal
from tests.support import repo_kinds as kinds
from tests.support.forge import BUGGY, CHECK, DONE, FIX, Forge, call, say
from tests.support.repos import SampleRepo

ASKS = call("run_command", command="git push")  # There is no remote. It is here to pause the run.
DRAFT = call("write_file", path="draft.txt", content="begun\n")


def renamed(repo):
    return SampleRepo.at(repo.root.rename(repo.root.with_name("renamed")))


async def test_a_task_changes_a_file_whose_name_is_not_utf8(repo):
    kinds.latin_1_name(repo).commit(BUGGY)
    repo.write({os.fsdecode(b"untracked\xff"): ""})
    edit = call("edit_file", path=r"app/caf\xe9.txt", old_text="tracked", new_text="edited")
    forge = Forge(repo, [[FIX, edit, DONE]])
    state = await forge.run(checks=[CHECK], ship="merge")

    assert state.task.shipped.mode == "merge" and repo.read(kinds.LATIN_1) == "edited\n"
    for known in (state, read_journal(forge.engine.run.folder)):
        assert [file.path for file in known.task.changes.files] == ["answer.txt", r"app/caf\xe9.txt"]


async def test_a_filter_that_cannot_run_is_named_before_the_request_is_triaged(repo):
    repo.commit({".gitattributes": "*.md filter=vault\n"})
    repo.git("config", "filter.vault.required", "true")
    repo.git("config", "filter.vault.smudge", "no-such-program")
    state = await Forge(repo, []).run(route=None)

    assert (state.cause, state.model_calls) == ("environment", 0) and "no-such-program" in state.message


async def test_a_paused_task_merges_after_the_project_is_renamed_and_not_from_a_copy(repo):
    kinds.submodule_recurse(repo).commit(BUGGY)
    paused = await Forge(repo, [[DRAFT, ASKS]]).run(checks=[f"{CHECK} && test -f lib/lib.txt"], ship="merge")
    assert paused.cause == "needs_user_decision"

    copy = SampleRepo.at(shutil.copytree(repo.root, repo.root.with_name("copy")))
    with pytest.raises(ForgeError, match="belongs to the original"):
        await Forge(copy, []).resume()
    moved = renamed(repo)
    state = await Forge(moved, [[DRAFT, ASKS], [FIX, DONE]]).resume(approve="all")

    assert state.task.report.verification == "verified" and state.root == str(moved.root)
    assert (moved.read("answer.txt"), moved.read("draft.txt")) == ("42\n", "begun\n")


async def test_a_task_merges_though_the_user_moves_a_submodule_meanwhile(repo):
    def move_library(_question):
        SampleRepo.at(repo.root / "lib").commit({"more.txt": ""})
        repo.commit({})
        return "merge"

    kinds.submodule_recurse(repo).commit(BUGGY)
    state = await Forge(repo, [[FIX, DONE]], answers=[move_library]).run(checks=[CHECK])

    assert state.task.shipped.mode == "merge" and state.task.rebases
    assert repo.git("show", "--format=", "--name-only", "--", ":!.gsd") == "answer.txt"


async def test_a_paused_chat_goes_on_in_the_renamed_folder(repo):
    repo.commit(BUGGY)
    await Forge(repo, [[ASKS]]).run(kind="chat", route=None)
    moved = renamed(repo)
    await Forge(moved, [[ASKS], [FIX], [say("Done.")]]).resume(approve="all")

    assert moved.read("answer.txt") == "42\n" and not repo.root.exists()


async def test_a_chat_edits_a_worktree_inside_a_bare_repository_and_not_the_repository(repo):
    repo.commit(BUGGY)
    user = kinds.worktree_of_bare(repo)
    escape = call("write_file", path="../hooks/pre-commit", content="")
    await Forge(user, [[FIX, escape], [say("Done.")]]).run(kind="chat", route=None)

    assert user.read("answer.txt") == "42\n" and not (user.root.parent / "hooks/pre-commit").exists()
