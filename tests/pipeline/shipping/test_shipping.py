import asyncio
import shutil
from functools import partial
from pathlib import Path

import pytest

from forge_tui.base.errors import ForgeError
from forge_tui.journal import events as ev
from forge_tui.journal.state import NoteEntry
from forge_tui.present.result import exit_code
from tests.support.forge import BUGGY, CHECK, DONE, FIX, Forge, call, write
from tests.support.git_faults import fail_git_once
from tests.support.repos import SampleRepo

pytestmark = pytest.mark.usefixtures("no_sandbox")

LONG = "".join(f"line {number}\n" for number in range(20))


@pytest.fixture(autouse=True)
def start(repo):
    return repo.commit(BUGGY | {"notes.txt": LONG})


def meanwhile(action, kind=ev.UnitStarted):
    """The user does something while the run is under way, once."""
    pending = [action]
    return lambda event: pending.pop()() if pending and isinstance(event, kind) else None


def then(answer, action):
    """The user does something while the merge dialog is open."""
    return lambda _question: (action(), answer)[1]


def hook(repo, name, script):
    repo.write({f".git/hooks/{name}": f"#!/bin/sh\n{script}\n"})
    (repo.root / ".git/hooks" / name).chmod(0o755)


def files_in(repo, commit):
    return [path for path in repo.git("show", "--format=", "--name-only", commit).split() if ".gsd/" not in path]


async def test_a_merge_that_git_refuses_keeps_the_branch_and_the_worktree(repo, start):
    lock = repo.root / ".git/index.lock"
    forge = Forge(repo, [[FIX, DONE]], watch=meanwhile(lock.touch))
    state = await forge.run(checks=[CHECK], ship="merge")

    assert (state.status, state.cause, repo.git("rev-parse", "main")) == ("paused", "environment", start)
    assert repo.git("show", f"{state.task.place.branch}:answer.txt") == "42"
    assert Path(state.task.place.folder, "answer.txt").exists()

    lock.unlink()
    assert exit_code(await forge.resume()) == 0


async def test_the_users_staged_unstaged_untracked_and_stashed_work_is_untouched(repo):
    repo.write({"README.md": "stashed\n"})
    repo.git("stash")
    repo.write({"README.md": "staged\n"})
    repo.git("add", "README.md")
    repo.write({"notes.txt": "unstaged\n", ".gsd/PLAN.md": "untracked\n"})
    looks = [("status", "--porcelain", "-uall"), ("diff",), ("diff", "--cached"), ("stash", "list")]
    before = [repo.git(*look) for look in looks]

    state = await Forge(repo, [[FIX, DONE]]).run(checks=[CHECK], ship="merge")

    assert (exit_code(state), files_in(repo, "main")) == (0, ["answer.txt"])
    assert [repo.git(*look) for look in looks] == before


@pytest.mark.parametrize("path", ["answer.txt", "new.txt", "ignored.txt"])
async def test_a_merge_that_would_overwrite_the_users_file_pauses_and_names_it(repo, start, path):
    def edit_the_same_file():
        repo.write({path: "mine\n", ".git/info/exclude": "ignored.txt\n"})

    repo.git("config", "merge.autostash", "true")
    replies = [[FIX, write("new.txt", "new\n"), write("ignored.txt", "new\n"), DONE]]
    forge = Forge(repo, replies, watch=meanwhile(edit_the_same_file, ev.Committed))
    state = await forge.run(checks=[CHECK], ship="merge")

    assert state.cause == "merge_conflict" and path in state.message
    assert (repo.read(path), repo.git("rev-parse", "main"), repo.git("stash", "list")) == ("mine\n", start, "")


async def test_a_merge_waits_while_the_user_is_bisecting(repo, start):
    forge = Forge(repo, [[FIX, DONE]], watch=meanwhile(lambda: repo.git("bisect", "start")))
    state = await forge.run(checks=[CHECK], ship="merge")

    assert "A bisect is under way" in state.message and repo.git("rev-parse", "main") == start


async def test_commits_made_by_hand_in_the_worktree_are_kept(repo):
    def commit_and_walk_away():
        work = SampleRepo.at(Path(forge.state.task.place.folder))
        work.git("checkout", "-q", "--detach")
        stray.append(work.commit({"stray.txt": "two hours of work\n"}))
        work.write({"loose.txt": "never committed\n"})

    stray = []
    forge = Forge(repo, [[FIX, DONE]], watch=meanwhile(commit_and_walk_away, ev.Shipped))
    await forge.run(checks=[CHECK], ship="merge")

    kept = repo.git("for-each-ref", "--format=%(refname)", "--contains", stray[0], "refs/forge-tui/kept").split()
    assert any("loose.txt" in repo.git("ls-tree", "--name-only", ref) for ref in kept)
    assert all(any(ref in note.text for note in forge.seen(ev.Noticed)) for ref in kept)


async def test_the_target_is_the_branch_that_the_run_began_on(repo, start):
    repo.git("checkout", "-qb", "dev")
    forge = Forge(repo, [[FIX, DONE]], watch=meanwhile(lambda: repo.git("checkout", "-qb", "hotfix")))
    await forge.run(checks=[CHECK], ship="merge")

    assert repo.git("show", "dev:answer.txt") == "42"
    assert repo.git("rev-parse", "main", "hotfix").split() == [start, start]
    assert (repo.read("answer.txt"), repo.git("status", "--porcelain")) == ("41\n", "")


async def test_one_of_our_own_branches_is_never_the_target(repo):
    first = await Forge(repo, [[FIX, DONE]]).run(checks=[CHECK])
    repo.git("checkout", "-q", first.task.place.branch)
    forge = Forge(repo, [[write("NEWS", "Fixed.\n"), DONE]], answers=["branch"])
    await forge.run("Tell the news", checks=[CHECK])

    assert "merge" not in forge.seen(ev.Asked)[0].question.choices


async def test_a_repository_inside_the_worktree_pauses_before_any_commit(repo, start):
    generate = call("run_command", command="git init -q web && echo hi > web/index.html")
    state = await Forge(repo, [[FIX, generate, DONE]]).run(checks=[CHECK], ship="merge", approve="all")

    assert state.cause == "needs_user_decision" and "web" in state.message
    assert Path(state.task.place.folder, "web/.git").is_dir()
    assert "160000" not in repo.git("ls-tree", state.task.place.branch) and repo.git("rev-parse", "main") == start


async def test_an_edit_inside_a_submodule_pauses(repo, tmp_path):
    library = SampleRepo(tmp_path / "library")
    library.commit({"lib.txt": "one\n"})
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.root), "library")
    start = repo.commit({})
    replies = [[FIX, call("run_command", command="echo two > library/lib.txt"), DONE]]
    state = await Forge(repo, replies).run(checks=[CHECK], ship="merge", approve="all")

    assert state.cause == "needs_user_decision" and "library" in state.message
    assert repo.git("rev-parse", "main") == start


async def test_a_target_that_moved_is_merged_with_and_checked_again(repo):
    forge = Forge(repo, [[FIX, DONE]], answers=[then("merge", lambda: repo.commit({"notes.txt": "newer\n"}))])
    state = await forge.run(checks=[CHECK])

    assert (exit_code(state), repo.read("notes.txt"), repo.read("answer.txt")) == (0, "newer\n", "42\n")
    assert len({report.tree for report in state.task.gates}) == 2 and len(forge.seen(ev.Asked)) == 1
    assert files_in(repo, "main") == ["answer.txt"]


async def test_a_clean_merge_that_breaks_the_check_pauses(repo):
    move = meanwhile(lambda: repo.commit({"check.sh": "grep -qx 41 answer.txt\n"}))
    state = await Forge(repo, [[FIX, DONE]], watch=move).run(checks=[CHECK], ship="merge")

    assert (state.cause, state.model_calls, repo.read("answer.txt")) == ("verification_failed", 1, "41\n")


@pytest.mark.parametrize("attempt", [[DONE], [call("submit", outcome="blocked")]], ids=["ignores", "gives-up"])
async def test_a_conflict_that_the_agent_does_not_resolve_pauses(repo, attempt):
    move = meanwhile(lambda: repo.commit({"answer.txt": "40\n"}))
    state = await Forge(repo, [[FIX, DONE], attempt], watch=move).run(checks=[CHECK], ship="merge")

    assert (state.cause, repo.read("answer.txt")) == ("merge_conflict", "40\n") and "answer.txt" in state.message


async def test_the_agent_gets_one_try_at_a_conflict(repo):
    resolve = [[call("read_file", path="answer.txt")], [write("answer.txt", "42\n"), DONE]]
    move = meanwhile(lambda: repo.commit({"answer.txt": "40\n", "notes.txt": "newer\n"}))
    state = await Forge(repo, [[FIX, DONE], *resolve], watch=move).run(checks=[CHECK], ship="merge")

    assert (exit_code(state), repo.read("answer.txt"), repo.read("notes.txt")) == (0, "42\n", "newer\n")


async def test_what_the_user_amended_away_does_not_come_back(repo):
    def amend():
        repo.git("rm", "-q", "notes.txt")
        repo.git("commit", "-q", "--amend", "--no-edit")

    await Forge(repo, [[FIX, DONE]], watch=meanwhile(amend)).run(checks=[CHECK], ship="merge")

    assert repo.read("answer.txt") == "42\n" and not (repo.root / "notes.txt").exists()


async def test_a_target_that_moves_again_is_offered_as_partially_verified(repo):
    first = then("merge", lambda: repo.commit({"notes.txt": "newer\n"}))
    again = meanwhile(lambda: repo.commit({"notes.txt": "newest\n"}), ev.TaskRebased)
    forge = Forge(repo, [[FIX, DONE]], answers=[first, "merge"], watch=again)
    state = await forge.run(checks=[CHECK])

    assert (exit_code(state), len(forge.seen(ev.Asked)), repo.read("notes.txt")) == (4, 2, "newest\n")
    assert "partially_verified" in repo.git("log", "-1", "--format=%B")


async def test_runs_that_finish_together_take_turns(repo, start):
    def run(name):
        return Forge(repo, [[write(name, "here\n"), DONE]]).run("Add a file", checks=[f"test -f {name}"], ship="merge")

    states = await asyncio.gather(*map(run, ["a.txt", "b.txt", "c.txt"]))

    assert [exit_code(state) for state in states] == [0, 0, 0]
    assert sorted(files_in(repo, f"{start}..main")) == ["a.txt", "b.txt", "c.txt"]


async def test_a_hook_that_rejects_the_commit_gets_a_bounded_repair(repo, start):
    hook(repo, "pre-commit", "git diff --cached | grep TODO && exit 1; exit 0")
    replies = [[FIX, write("NEWS", "TODO\n"), DONE], [DONE], [DONE], [write("NEWS", "Fixed.\n"), DONE]]
    forge = Forge(repo, replies)
    state = await forge.run(checks=[CHECK], ship="merge")
    assert (state.cause, repo.git("rev-parse", "main")) == ("verification_failed", start)
    assert "+TODO" in state.unit.said[1].text

    assert exit_code(await forge.resume()) == 0


async def test_what_a_hook_reformats_is_what_the_gate_checks(repo):
    hook(repo, "pre-commit", "grep -q ' ' answer.txt || exit 0; tr -d ' ' <answer.txt >t; mv t answer.txt; exit 1")
    sloppy = call("edit_file", path="answer.txt", old_text="41", new_text="42 ")
    state = await Forge(repo, [[sloppy, DONE]]).run(checks=[CHECK], ship="merge")

    assert (exit_code(state), state.model_calls, repo.read("answer.txt")) == (0, 1, "42\n")


async def test_the_commit_message_hook_is_honoured(repo):
    hook(repo, "commit-msg", 'grep -q "^fix(core)" "$1" || { echo "name a scope"; exit 1; }; echo "Seen: yes" >>"$1"')
    scoped = call("submit", outcome="done", title="fix(core): answer 42")
    state = await Forge(repo, [[FIX, DONE], [scoped]]).run(checks=[CHECK], ship="merge")

    assert "name a scope" in state.unit.said[1].text
    assert repo.git("log", "-1", "--format=%s|%(trailers:key=Seen)") == "fix(core): answer 42|Seen: yes"


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"commit.gpgsign": "true", "gpg.program": "false"}, "signing did not work"),
        ({"user.name": "", "user.useConfigOnly": "true"}, "does not know your name"),
    ],
)
async def test_a_commit_that_could_not_be_made_is_found_before_any_request(repo, settings, complaint):
    for key, value in settings.items():
        repo.git("config", key, value)
    forge = Forge(repo, [[FIX, DONE]])

    with pytest.raises(ForgeError, match=complaint):
        await forge.run(checks=[CHECK])
    assert not forge.events


async def test_a_missing_filter_is_named_and_no_model_is_called(repo):
    repo.commit({".gitattributes": "*.txt filter=lfs\n"})
    repo.git("config", "filter.lfs.required", "true")
    repo.git("config", "filter.lfs.smudge", "no-such-lfs-program")
    state = await Forge(repo, [[FIX, DONE]]).run(checks=[CHECK])

    assert (state.cause, state.model_calls) == ("environment", 0) and "git-lfs" in state.next_step


async def test_secrets_huge_files_and_dependency_links_stay_out_and_are_reported(repo):
    def leave_litter():
        work = Path(forge.state.task.place.folder)
        (work / ".env").write_text("TOKEN=1\n")
        (work / "node_modules").symlink_to(repo.root)
        (work / "notes.txt").unlink()
        with (work / "dump.bin").open("wb") as dump:
            dump.truncate(200 << 20)

    forge = Forge(repo, [[FIX, DONE]], watch=meanwhile(leave_litter))
    state = await forge.run(checks=[CHECK], ship="merge")

    assert (state.task.report.verification, state.task.shipped.mode) == ("partially_verified", "branch")
    assert files_in(repo, state.task.shipped.commit) == ["answer.txt", "notes.txt"]
    notes = " ".join(state.task.shipped.notes)
    assert all(name in notes for name in (".env", "dump.bin", "node_modules", "deletes notes.txt"))
    assert Path(state.task.place.folder, ".env").exists()


async def test_a_merge_from_uncommitted_edits_says_why_it_is_checked_again(repo):
    repo.write({"notes.txt": "mine\n"})
    state = await Forge(repo, [[FIX, DONE]], answers=["merge"]).run(checks=[CHECK], from_edits=True)

    notes = [entry.text for entry in state.entries if isinstance(entry, NoteEntry)]
    assert "A merge leaves out your uncommitted edits. Replayed the change on main." in notes


async def test_apply_builds_on_uncommitted_edits_and_adds_only_the_tasks_change(repo, start):
    def keep_typing():
        repo.write({"notes.txt": LONG.replace("line 0", "mine").replace("line 9", "mine too")})

    repo.write({"notes.txt": LONG.replace("line 0", "mine"), "draft.txt": "untracked\n"})
    last_line = call("edit_file", path="notes.txt", old_text="line 19", new_text="the task's")
    forge = Forge(repo, [[FIX, last_line, DONE]], watch=meanwhile(keep_typing))
    state = await forge.run(checks=[CHECK, "test -f draft.txt"], ship="apply")

    assert (exit_code(state), repo.git("rev-parse", "main"), repo.git("diff", "--cached")) == (0, start, "")
    mine = LONG.replace("line 0", "mine").replace("line 9", "mine too")
    assert (repo.read("notes.txt"), repo.read("answer.txt")) == (mine.replace("line 19", "the task's"), "42\n")


async def test_records_are_copied_in_where_gsd_is_ignored(repo):
    repo.commit({".gitignore": ".gsd/\n", ".gsd/PROJECT.md": "# Answers\n"})
    state = await Forge(repo, [[FIX, DONE]]).run(checks=[CHECK], ship="merge")

    assert repo.git("show", "--format=", "--name-only") == "answer.txt"
    assert "verified" in repo.read(f".gsd/tasks/{state.task.id}/{state.task.id}-SUMMARY.md")


async def test_an_edit_in_the_worktree_while_the_dialog_is_open_is_checked_and_offered_again(repo):
    def edit_by_hand():
        Path(forge.state.task.place.folder, "NEWS").write_text("Fixed.\n")

    forge = Forge(repo, [[FIX, DONE]], answers=[then("merge", edit_by_hand), "merge"])
    await forge.run(checks=[CHECK])

    assert (files_in(repo, "main"), len(forge.seen(ev.Asked))) == (["NEWS", "answer.txt"], 2)
    assert "changed since you answered" in forge.seen(ev.Asked)[1].question.note


async def test_saying_that_files_were_edited_brings_a_new_offer_and_ships_nothing(repo):
    def edit_by_hand():
        Path(forge.state.task.place.folder, "NEWS").write_text("Fixed.\n")

    forge = Forge(repo, [[FIX, DONE]], answers=["edit", then("edit", edit_by_hand), "merge"])
    await forge.run(checks=[CHECK])

    assert (files_in(repo, "main"), len(forge.seen(ev.Asked))) == (["NEWS", "answer.txt"], 3)


async def test_a_worktree_is_out_of_the_way_of_the_users_own_tools(repo):
    state = await Forge(repo, [[FIX, DONE]], answers=[]).run(checks=[CHECK])

    repo.git("add", ".")
    assert state.status == "paused" and repo.git("status", "--porcelain", "--ignored") == ""
    assert not Path(state.task.place.folder).is_relative_to(repo.root)


async def test_a_worktree_that_was_deleted_by_hand_is_rebuilt(repo):
    state = await Forge(repo, [[FIX, DONE]], answers=[]).run(checks=[CHECK])
    shutil.rmtree(state.task.place.folder)

    assert exit_code(await Forge(repo, [], answers=["merge"]).resume()) == 0
    assert repo.read("answer.txt") == "42\n"


@pytest.mark.parametrize("mode", ["merge", "apply"])
async def test_files_that_a_full_disk_left_half_written_are_mended_on_resuming(repo, mode, monkeypatch, tmp_path):
    damage = "printf 4 > answer.txt; rm notes.txt"
    fail_git_once(monkeypatch, tmp_path / "bin", mode, damage, "error: unable to write file answer.txt")
    forge = Forge(repo, [[FIX, call("edit_file", path="notes.txt", old_text="line 7", new_text="seven"), DONE]])
    assert (await forge.run(checks=[CHECK], ship=mode)).message == "The disk is full."

    assert exit_code(await forge.resume()) == 0
    assert (repo.read("answer.txt"), repo.read("notes.txt")) == ("42\n", LONG.replace("line 7", "seven"))


async def test_so_is_a_merge_that_wrote_everything_but_the_branch(repo, monkeypatch, tmp_path):
    damage = 'for commit; do :; done; git read-tree -mu HEAD "$commit"'
    fail_git_once(monkeypatch, tmp_path / "bin", "merge", damage, "fatal: couldn't write 'refs/heads/main.lock'")
    forge = Forge(repo, [[FIX, DONE]])
    await forge.run(checks=[CHECK], ship="merge")
    assert "M  answer.txt" in repo.git("status", "--porcelain")

    assert exit_code(await forge.resume()) == 0
    assert (repo.read("answer.txt"), repo.git("status", "--porcelain")) == ("42\n", "")


async def test_a_change_that_git_applies_only_in_part_is_taken_back(repo):
    repo.commit({".gitignore": "*.log\n", "tool/a.py": "1"})
    repo.write({"tool/ignored.log": ""})
    forge = Forge(repo, [[FIX, call("run_command", command="rm -r tool; echo > tool"), DONE]])
    state = await forge.run(checks=[CHECK], ship="apply", approve="all")

    assert (state.cause, repo.git("status", "--porcelain")) == ("merge_conflict", "")


async def test_what_the_user_wrote_after_such_a_merge_stays(repo, monkeypatch, tmp_path):
    fail_git_once(monkeypatch, tmp_path / "bin", "merge", "rm answer.txt", "fatal: Unable to write new index file")
    forge = Forge(repo, [[FIX, DONE]])
    await forge.run(checks=[CHECK], ship="merge")
    repo.write({"answer.txt": "mine\n"})

    assert ((await forge.resume()).cause, repo.read("answer.txt")) == ("merge_conflict", "mine\n")


@pytest.mark.parametrize("complaint", ["fatal: couldn't write 'refs/kept.lock'", "fatal: something else"])
async def test_a_command_whose_snapshot_fails_waits_for_the_resumed_run(repo, complaint, monkeypatch, tmp_path):
    fail = partial(fail_git_once, monkeypatch, tmp_path / "bin", "update-ref", "true", complaint)
    script = [[FIX, call("run_command", command="rm notes.txt")], [DONE]]
    forge = Forge(repo, script, watch=meanwhile(fail, ev.ToolFinished))
    state = await forge.run(checks=[CHECK], ship="merge", approve="all")
    assert (state.cause, Path(state.task.place.folder, "notes.txt").exists()) == ("environment", True)

    assert exit_code(await forge.resume()) == 0 and not (repo.root / "notes.txt").exists()
