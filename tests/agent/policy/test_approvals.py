import re

import pytest

from forge_tui.base.errors import Pause
from forge_tui.history.backup.store import BackupStore
from forge_tui.journal import events as ev
from forge_tui.journal.evidence import Check
from forge_tui.journal.questions import Answer
from forge_tui.prefs.grants import saved_rules
from tests.support.toolbox import ToolHarness, add_worktree, command, real_sandbox

YES = Answer("approve")


@pytest.mark.parametrize(("mode", "asked"), [("ask", ["medium", "high"]), ("safe", ["high"]), ("all", [])])
async def test_each_mode_asks_what_the_table_says(repo, mode, asked):
    desk = ToolHarness(repo, approve=mode, answers=[YES, YES])
    results = await desk.calls(command("ls"), ("write_file", {"path": "a", "content": "x"}), command("rm a"))
    assert [question.risk for question in desk.questions] == asked
    assert not any(result.failed for result in results)


async def test_a_rejected_edit_showed_its_diff_and_returns_the_reason(repo):
    desk = ToolHarness(repo, approve="ask", answers=[Answer("reject", "Keep the title")])
    result = await desk.call("edit_file", path="README.md", old_text="Sample", new_text="Other")
    assert "+# Other" in desk.questions[0].diff
    assert "Keep the title" in result.output
    assert repo.read("README.md") == "# Sample\n"


async def test_an_edited_command_runs_instead_but_deny_rules_still_hold(repo):
    desk = ToolHarness(repo, deny=["touch"], answers=[Answer("edit", "echo safer"), Answer("edit", "touch x")])
    edited, denied = await desk.calls(command("rm README.md"), command("rm -f README.md"))
    assert edited.output.startswith("safer") and "changed the command to: echo safer" in edited.output
    assert "deny rule `touch`" in denied.output
    assert (repo.root / "README.md").exists()


async def test_always_allow_saves_short_rules_that_hold_in_a_later_worktree(repo):
    await ToolHarness(repo, answers=[Answer("always")]).sh("ls && awk 'BEGIN {}' | head -1 && git add README.md")
    assert saved_rules(repo.root) == ["awk *", "git add *"]

    later = await ToolHarness(repo, add_worktree(repo)).sh("awk 'BEGIN { print 7 }' 2>/dev/null")
    assert later.output == "7\n[exit 0]"


async def test_headless_refuses_a_risky_call_and_says_why(repo):
    desk = ToolHarness(repo, headless=True)
    result = await desk.sh("rm README.md")
    assert "headless" in result.output and "deletes files" in result.output
    assert (repo.root / "README.md").exists()
    assert "ask_user" not in [schema["name"] for schema in desk.toolbox.schemas()]


async def test_with_nobody_there_the_calls_stay_open_and_a_recorded_answer_is_used_later(repo):
    desk = ToolHarness(repo, answers=[])
    desk.run.attended = False
    with pytest.raises(Pause):
        await desk.calls(command("echo first"), command("rm README.md"), command("echo last"))
    assert [bool(result) for result in desk.results] == [True, False, False]

    # The engine dies just after the answer is recorded.
    def answer_and_die(event, _line):
        if isinstance(event, ev.Asked):
            desk.run.emit(ev.Answered(event.question.id, YES))
            raise SystemError

    desk.run.attended = True
    desk.run.watchers.append(answer_and_die)
    with pytest.raises(SystemError):
        await desk.answer()
    assert [result.summary for result in await desk.answer()] == ["exit 0"] * 3
    assert len(desk.questions) == 1


@pytest.mark.parametrize("mode", ["safe", "all"])
@pytest.mark.parametrize("sandboxed", [False, True])
@pytest.mark.parametrize("in_worktree", [False, True])
async def test_a_discard_names_the_files_keeps_a_snapshot_and_works(repo, mode, sandboxed, in_worktree):
    folder = add_worktree(repo) if in_worktree else repo.root
    (folder / "README.md").write_text("edited")
    (folder / "new.txt").write_text("untracked")
    desk = ToolHarness(repo, folder, approve=mode, answers=[YES], sandbox=real_sandbox() if sandboxed else None)

    result = await desk.sh("git checkout -- . && git reset --hard && git clean -fd")

    assert not result.failed, result.output
    assert (folder / "README.md").read_text() == "# Sample\n" and not (folder / "new.txt").exists()
    assert ["README.md, new.txt" in question.reason for question in desk.questions] == [True] * (mode == "safe")
    if in_worktree:
        ref = re.search(r"refs/\S+", next(event.text for event in desk.run.events if isinstance(event, ev.Noticed)))[0]
        kept = [repo.git("show", f"{ref}:{name}") for name in ("README.md", "new.txt")]
    else:
        store = BackupStore(repo.handle)
        delta = store.load(next(event.record for event in desk.run.events if isinstance(event, ev.FilesChanged)))
        kept = [store.read(delta[name][0]).decode() for name in ("README.md", "new.txt")]
    assert kept == ["edited", "untracked"]


@pytest.mark.parametrize("sandboxed", [False, True])
async def test_a_read_only_role_cannot_write_through_any_tool(repo, sandboxed):
    desk = ToolHarness(repo, role="ask", approve="all", allow=["awk *"], sandbox=real_sandbox() if sandboxed else None)
    *writes, read = await desk.calls(
        ("write_file", {"path": "x", "content": "x"}),
        command("echo x > x"),
        command("""awk 'BEGIN { print 1 > "x" }'"""),
        command("touch x", outside_sandbox_reason="please"),
        command("git log --oneline | wc -l"),
    )
    assert all(result.failed and "read-only" in result.output for result in writes)
    assert not (repo.root / "x").exists()
    assert not read.failed


async def test_in_the_sandbox_the_model_learns_why_git_cannot_commit_and_how_to_ask_for_more(repo):
    script = f"echo x > {repo.root}/reached\n"
    repo.commit({"reach.sh": script})
    desk = ToolHarness(repo, add_worktree(repo), sandbox=real_sandbox(), answers=[YES])

    commit, blocked = await desk.calls(command("git commit --allow-empty -m x"), command("sh reach.sh"))
    assert "committed for you" in commit.output and "outside_sandbox_reason" not in commit.output
    assert "outside_sandbox_reason" in blocked.output and not desk.questions

    await desk.sh("sh reach.sh", outside_sandbox_reason="It writes a marker")
    assert "It writes a marker" in desk.questions[0].reason
    assert (repo.root / "reached").exists()


async def test_only_a_command_that_needs_the_network_leaves_the_sandbox(repo):
    policy = ToolHarness(repo, approve="all", sandbox=real_sandbox()).policy
    cleared = [await policy.for_command("key", {}, text, "", False) for text in ("pip install x", "rm x", "./run")]
    assert [command.confined for command in cleared] == [False, True, True]


async def test_a_detected_check_is_medium_risk_and_a_named_one_is_not_questioned(repo):
    detected, named = Check("tests", "./ci.sh", origin="detected"), Check("tests", "./ci.sh")
    assert await ToolHarness(repo).policy.for_check(detected) == "confined"
    assert await ToolHarness(repo, deny=["ci.sh"]).policy.for_check(detected) == "refused"

    strict = ToolHarness(repo, approve="ask", answers=[Answer("reject")])
    assert [await strict.policy.for_check(check) for check in (detected, detected, named)] == ["refused"] * 2 + [
        "confined"
    ]
    assert [question.risk for question in strict.questions] == ["medium"]


async def test_a_risky_step_of_the_gate_is_asked_refused_or_denied_like_a_command(repo):
    step = ("install", "pip install x", "It installs packages.")
    assert await ToolHarness(repo, answers=[YES]).policy.for_risk(*step)
    assert not await ToolHarness(repo, headless=True).policy.for_risk(*step)
    assert not await ToolHarness(repo, approve="all", deny=["pip install"]).policy.for_risk(*step)
