"""Hooks mean what they mean to `git commit`, and run a model's code outside the sandbox only after a question."""

import shutil
import subprocess

import pytest

from forge_tui.git.hooks.installed import InstalledGitHooks
from forge_tui.journal import events as ev
from forge_tui.present.result import exit_code
from tests.pipeline.shipping.test_shipping import hook
from tests.support.forge import BUGGY, CHECK, DONE, FIX, Forge, write
from tests.support.shells import needs_sandbox

MERGE = {"checks": [CHECK], "ship": "merge"}


@pytest.fixture(autouse=True)
def start(repo):
    repo.commit(BUGGY | {".gitignore": "node_modules/\n"})


async def test_a_hook_can_stash_and_stage_while_the_users_refs_stay_as_they_are(repo):
    repo.write({"node_modules/tool/word": "tidy\n"})
    repo.commit({"package.json": "{}"})
    repo.write({"package.json": "mine"})
    repo.git("stash")
    repo.git("config", "team.name", 'a "b"')
    script = """set -e; unset GIT_DIR
        git stash store "$(git stash create)"; git stash clear; git tag by-hook
        git diff --cached --name-only main >>made.txt; git config team.name >>made.txt; git add made.txt
        cat node_modules/tool/word >>answer.txt; touch litter"""
    hook(repo, "pre-commit", script)
    state = await Forge(repo, [[FIX, DONE]]).run(**MERGE)

    assert (exit_code(state), repo.read("answer.txt")) == (0, "42\ntidy\n")
    assert repo.read("made.txt") == 'answer.txt\na "b"\n' and not (repo.root / "litter").exists()
    assert repo.git("stash", "list").count("stash@") == 1 and not repo.git("tag")


async def test_the_hooks_of_a_commit_get_what_git_gives_them(repo, monkeypatch, tmp_path):
    monkeypatch.setenv("FORGE_TUI_SANDBOX", "off")
    monkeypatch.delenv("CI", raising=False)
    log = tmp_path / "log"
    seen = '"${0##*/} $# ${1##*/} $2 $GIT_EDITOR $GIT_AUTHOR_EMAIL ${GIT_INDEX_FILE##*/} $CI"'
    for event in ("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit"):
        hook(repo, event, f'echo {seen} $(git diff --cached --name-only) >>{log}; [ -z "$1" ] || echo "X: y  " >>"$1"')
    await Forge(repo, [[FIX, DONE]]).run(**MERGE)
    ours = log.read_text()
    assert repo.git("log", "-1", "--format=%B").endswith("\nX: y\nX: y")

    log.unlink()
    repo.commit({"answer.txt": "43\n"})
    assert ours == log.read_text() and ours.count("\n") == 4


async def test_a_hook_finds_its_helpers_and_the_message_below_dot_git(repo):
    repo.write({".git/hooks/helper": "test -f .git/index\n"})
    hook(repo, "pre-commit", "sh .git/hooks/helper")
    hook(repo, "commit-msg", "sh .git/hooks/helper && echo 'Seen: yes' >>.git/COMMIT_EDITMSG")

    forge = Forge(repo, [[FIX, DONE]])

    assert exit_code(await forge.run(**MERGE)) == 0
    assert repo.git("log", "-1", "--format=%B").endswith("Seen: yes")
    shown = [event.check.name for event in forge.seen(ev.CheckStarted) if event.purpose == "your hook"]
    assert shown == ["pre-commit", "commit-msg"] and not forge.state.task.running_checks


@needs_sandbox
async def test_a_hook_that_needs_more_leaves_the_sandbox_only_after_a_question_that_says_so(repo):
    mark = repo.root / ".git/mark"
    hook(repo, "pre-commit", f"touch {mark}")
    forge = Forge(repo, [[FIX, DONE]])
    state = await forge.run(**MERGE)
    assert state.cause == "needs_user_decision" and "code that a model wrote" in state.message and not mark.exists()

    assert exit_code(await forge.resume(approve="all")) == 0 and mark.exists()


@pytest.mark.parametrize(("answers", "runs"), [(None, False), (["reject"], False), (["approve"], True)])
async def test_a_post_merge_hook_runs_the_merged_code_only_if_a_person_agrees(repo, answers, runs):
    hook(repo, "post-merge", "sh build.sh")
    forge = Forge(repo, [[FIX, write("build.sh", "touch built\n"), DONE]], answers=answers)
    state = await forge.run(**MERGE)

    assert (exit_code(state), (repo.root / "built").exists()) == (0, runs)
    said = [asked.question.reason for asked in forge.seen(ev.Asked)] or [note.text for note in forge.seen(ev.Noticed)]
    assert any("post-merge" in text and "outside the sandbox" in text for text in said)


async def test_a_script_that_the_model_gives_to_an_idle_husky_hook_does_not_run(repo):
    shim = 's=$(dirname "$0")/../post-merge; [ ! -f "$s" ] || sh "$s"'
    repo.write({".husky/_/.gitignore": "*", ".husky/_/h": shim, ".husky/_/post-merge": '#!/bin/sh\n. "${0%/*}/h"'})
    (repo.root / ".husky/_/post-merge").chmod(0o755)
    repo.git("config", "core.hooksPath", ".husky/_")
    state = await Forge(repo, [[FIX, write(".husky/post-merge", "touch built\n"), DONE]], answers=[]).run(**MERGE)

    assert exit_code(state) == 0 and not (repo.root / "built").exists()
    assert InstalledGitHooks(repo.handle).has("post-merge")


async def test_a_hook_that_may_refuse_the_move_of_a_branch_is_not_passed_over(repo):
    hook(repo, "reference-transaction", "exit 1")
    state = await Forge(repo, [[FIX, DONE]]).run(**MERGE)

    assert "reference-transaction" in state.message and repo.read("answer.txt") == "41\n"


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
def test_the_hooks_of_lfs_need_no_question_until_something_is_added_to_them(repo):
    repo.git("lfs", "install", "--local")
    assert not any(map(InstalledGitHooks(repo.handle).has, ("post-commit", "post-merge", "pre-push")))

    repo.write({".git/hooks/post-merge": repo.read(".git/hooks/post-merge") + "make\n"})
    assert InstalledGitHooks(repo.handle).has("post-merge")


async def test_hooks_in_gits_config_run_for_the_commit_and_not_for_our_plumbing(repo, tmp_path):
    for event, command in (("commit-msg", "echo 'Seen: yes' >>"), ("post-checkout", f"touch {tmp_path}/ran; :")):
        repo.git("config", f"hook.my-{event}.event", event)
        repo.git("config", f"hook.my-{event}.command", command)
    if subprocess.run(["git", "hook", "list", "commit-msg"], cwd=repo.root, capture_output=True).returncode:
        pytest.skip("hooks in the config need git 2.54")
    await Forge(repo, [[FIX, DONE]]).run(**MERGE)

    assert "Seen: yes" in repo.git("log", "-1") and not (tmp_path / "ran").exists()
