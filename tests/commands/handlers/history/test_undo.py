from datetime import datetime, timedelta

import pytest

from forge_tui.base.display.styled_lines import plain_text
from forge_tui.base.errors import ForgeError
from forge_tui.commands.handlers.history.undo import undo
from forge_tui.journal import events as ev
from forge_tui.journal.store import RunStore
from forge_tui.present.result import closing_lines
from tests.support.forge import BUGGY, CHECK, DONE, FIX, Forge, call, say
from tests.support.git_faults import fail_git_once
from tests.support.past_runs import append, reply, write_run

TEXT = "top\na\nb\nc\n41\nd\ne\nf\nbottom\n"
SHELL = call("run_command", command="printf '\\0\\1' > made.bin; rm README.md")
PLAN = ".gsd/milestones/M001/slices/S01/S01-PLAN.md"
ROADMAP = ".gsd/milestones/M001/M001-ROADMAP.md"


def files(repo):
    paths = (path for path in repo.root.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {str(path.relative_to(repo.root)): path.read_bytes() for path in paths}


def edit(repo, old, new):
    repo.write({"answer.txt": repo.read("answer.txt").replace(old, new)})


async def shipped(repo, mode, **more):
    repo.commit({**BUGGY, "answer.txt": TEXT, **more})
    before = files(repo)
    state = await Forge(repo, [[FIX, SHELL, DONE]]).run(checks=[CHECK], ship=mode, approve="all")
    assert state.task.shipped.mode == mode
    return state, before


async def test_an_applied_task_goes_whole_however_long_the_person_took_to_answer(repo, monkeypatch):
    class Later(datetime):
        now = classmethod(lambda cls, zone: datetime.now(zone) + timedelta(hours=1))

    repo.commit(BUGGY | {".gsd/PROJECT.md": "# Answers\n"})
    before = files(repo)
    answers = [lambda _: monkeypatch.setattr("forge_tui.gsd.ids.datetime", Later) or "apply"]
    await Forge(repo, [[FIX, DONE]], answers=answers).run(checks=[CHECK])

    assert "with 3 records in .gsd/" in plain_text(undo(repo.root, yes=True).lines)
    assert files(repo) == before


@pytest.mark.parametrize("mode", ["merge", "apply"])
async def test_an_undo_that_a_full_disk_cut_short_can_be_done_again(repo, mode, monkeypatch, tmp_path):
    state, before = await shipped(repo, mode)
    damage = "printf to > answer.txt; rm made.bin; : > README.md"
    fail_git_once(monkeypatch, tmp_path / "bin", mode, damage, "error: unable to write file answer.txt")
    with pytest.raises(OSError, match="No space"):
        undo(repo.root, state.id, yes=True)

    undo(repo.root, state.id, yes=True)
    assert (files(repo), repo.git("status", "--porcelain")) == (before, "")


@pytest.mark.parametrize(("mode", "ignored"), [("merge", ""), ("merge", ".gsd/"), ("apply", "")])
async def test_only_the_tasks_change_goes_with_its_records_and_it_can_come_back(repo, mode, ignored):
    state, before = await shipped(repo, mode, **{".gitignore": ignored, ".gsd/PROJECT.md": "# Answers\n"})
    mine = {"check.sh": b"mine\n", "third.txt": b"new\n"}
    repo.write(mine)
    done = files(repo)

    preview = plain_text(undo(repo.root, state.id).lines)
    assert "-42" in preview and "made.bin" in preview and f"undo {state.id} --yes" in preview
    assert files(repo) == done

    undo(repo.root, state.task.id, yes=True)
    assert files(repo) == before | mine
    assert "It has been undone" in plain_text(closing_lines(RunStore(repo.handle).load(state.id)))

    repo.git("gc", "-q", "--prune=now")
    assert undo(repo.root, yes=True).data["redo"]
    assert files(repo) == done
    assert repo.git("diff", "--cached", "--name-only") == ""


async def test_edits_in_the_same_file_are_spared_unless_they_overlap(repo):
    await shipped(repo, "apply")
    edit(repo, "42", "43")
    overlapping = files(repo)
    with pytest.raises(ForgeError, match=r"overlaps later edits: answer\.txt"):
        undo(repo.root, yes=True)
    assert files(repo) == overlapping

    edit(repo, "43", "42")
    edit(repo, "top", "mine")
    undo(repo.root, yes=True)

    assert repo.read("answer.txt") == TEXT.replace("top", "mine")


async def test_a_merge_is_reverted_once_the_edits_in_its_way_are_committed(repo):
    await shipped(repo, "merge")
    edit(repo, "top", "mine")
    with pytest.raises(ForgeError, match=r"uncommitted files: answer\.txt"):
        undo(repo.root)

    mine = repo.commit({})
    undo(repo.root, yes=True)

    assert repo.read("answer.txt") == TEXT.replace("top", "mine")
    assert repo.git("log", "-1", "--format=%P %s") == f"{mine} revert: fix: give the right answer"


async def test_a_branch_is_put_away_and_back_and_once_merged_by_hand_it_is_reverted(repo):
    state, before = await shipped(repo, "branch")
    branch, commit = state.task.place.branch, state.task.shipped.commit

    undo(repo.root, yes=True)
    assert repo.git("branch", "--list", branch) == ""
    assert commit in repo.git("for-each-ref", "refs/forge-tui/kept")

    undo(repo.root, yes=True)
    repo.git("merge", "-q", branch)
    undo(repo.root, yes=True)
    assert files(repo) == before and repo.git("rev-parse", "HEAD^") == commit


async def test_a_chats_last_turn_goes_and_what_the_user_did_between_turns_stays(repo):
    repo.commit({"answer.txt": TEXT})
    second = call("run_command", command="sed -i.old s/bottom/end/ answer.txt")
    forge = Forge(repo, [[FIX], [say("Fixed.")], [second], [say("Ended.")]])
    state = await forge.run(kind="chat", route=None, approve="all")
    edit(repo, "top", "mine")
    await forge.resume("Now the end", state.id)

    undo(repo.root, yes=True)
    assert repo.read("answer.txt") == TEXT.replace("top", "mine").replace("41", "42")
    assert "answer.txt.old" not in files(repo)

    undo(repo.root, turn="1", yes=True)
    assert repo.read("answer.txt") == TEXT.replace("top", "mine")


def milestone(repo, kept_out=()):
    """Two merged slices. The first has two steps."""
    start = repo.commit({ROADMAP: "- [ ] **S01: One**\n- [ ] **S02: Two**\n"})
    steps = [repo.commit({f"{name}.txt": name}) for name in ("T01", "T02")]
    repo.git("reset", "--soft", start)
    summaries = {PLAN.replace("S01-PLAN", f"tasks/{name}-SUMMARY"): "Done.\n" for name in ("T01", "T02")}
    ticked = {PLAN: "- [x] **T01: A**\n- [x] **T02: B**\n", ROADMAP: "- [x] **S01: One**\n- [ ] **S02: Two**\n"}
    first = repo.commit(summaries | ticked)
    second = repo.commit({"two.txt": "2", ROADMAP: "- [x] **S01: One**\n- [x] **S02: Two**\n"})
    place, events = ev.TaskLocation("/nowhere", start, target="main"), []
    for name, commit in zip(("S01/T01", "S01/T02", "S01", "S02"), (*steps, first, second), strict=True):
        kind, parent = ("step", "M001/S01") if "/" in name else ("slice", "M001")
        events += [ev.TaskStarted(f"M001/{name}", name, place, kind=kind, parent=parent)]
        events += [ev.Committed(f"M001/{name}", commit, "", list(kept_out) if name == "S01" else [])]
        events += [ev.Shipped(f"M001/{name}", "merge", commit)]
    return write_run(repo, "Build it", *events, kind="milestone")


def test_one_step_of_a_merged_slice_is_undone_and_is_open_again_in_the_plan(repo):
    milestone(repo)

    undo(repo.root, "t01", yes=True)

    assert [path for path in files(repo) if "T01" in path] == []
    assert repo.read(PLAN) == "- [ ] **T01: A**\n- [x] **T02: B**\n"
    assert (repo.read("T02.txt"), repo.read("two.txt")) == ("T02", "2")


def test_an_earlier_slice_is_undone_alone_and_then_the_rest_of_the_run(repo):
    run_id = milestone(repo)

    undo(repo.root, "S01", yes=True)
    assert repo.read(ROADMAP) == "- [ ] **S01: One**\n- [x] **S02: Two**\n"
    assert set(files(repo)) == {"README.md", ROADMAP, "two.txt"}

    undo(repo.root, run_id, yes=True)
    assert set(files(repo)) == {"README.md", ROADMAP} and "[x]" not in repo.read(ROADMAP)


def test_a_plan_that_git_ignores_follows_too(repo):
    summary = PLAN.replace("S01-PLAN", "tasks/T01-SUMMARY")
    repo.commit({".gitignore": ".gsd/"})
    milestone(repo, kept_out=[ROADMAP, PLAN, summary])

    undo(repo.root, "S01", yes=True)

    assert repo.read(ROADMAP) == "- [ ] **S01: One**\n- [x] **S02: Two**\n"
    assert "[x]" not in repo.read(PLAN) and summary not in files(repo)


def test_what_cannot_be_undone_says_why(repo):
    run_id = write_run(repo, "Going", ending=reply("Working."))
    with RunStore(repo.handle).hold(run_id, ""):
        for yes in (False, True):
            with pytest.raises(ForgeError, match="going"):
                undo(repo.root, yes=yes)
    with pytest.raises(ForgeError, match="shipped nothing"):
        undo(repo.root)
    with pytest.raises(ForgeError, match="not the number of a turn"):
        undo(repo.root, turn="last")
    append(repo, run_id, ev.Shipped("T-1", "merge", "1" * 40), ev.RunCompleted())
    with pytest.raises(ForgeError, match="no longer has the files"):
        undo(repo.root, yes=True)
