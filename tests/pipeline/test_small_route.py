import pytest

from forge_tui.base.errors import ForgeError
from forge_tui.journal import events as ev
from forge_tui.journal.orders import Steer, Stop
from forge_tui.journal.questions import Answer
from forge_tui.present.result import exit_code, result_json
from tests.support.forge import BUGGY, CHECK, DONE, FIX, Forge, call, say, write

WRONG_FIX = call("edit_file", path="answer.txt", old_text="41", new_text="43")


@pytest.fixture(autouse=True)
def buggy(repo):
    return repo.commit(BUGGY)


def told(state):
    return [message.text for message in state.unit.said]


async def test_a_proved_fix_is_merged_as_one_commit_and_leaves_nothing_behind(repo, buggy):
    state = await Forge(repo, [[FIX, DONE]]).run(checks=[CHECK], ship="merge")

    result = result_json(state)
    assert (exit_code(state), result["verification"], result["changed_files"]) == (0, "verified", ["answer.txt"])
    assert repo.read("answer.txt") == "42\n"
    assert repo.git("log", "--format=%H %s", f"{buggy}..") == f"{result['commit']} fix: give the right answer"
    assert not (repo.root / ".gsd").exists()
    assert (repo.git("status", "--porcelain"), repo.git("branch")) == ("", "* main")
    assert len(repo.git("worktree", "list").splitlines()) == 1


async def test_with_nobody_there_a_branch_is_left_that_git_can_merge(repo, buggy):
    state = await Forge(repo, [[FIX, DONE]]).run(checks=[CHECK])

    assert (exit_code(state), repo.git("rev-parse", "HEAD"), repo.git("status", "--porcelain")) == (0, buggy, "")
    repo.git("merge", result_json(state)["branch"])
    assert repo.read("answer.txt") == "42\n"


async def test_a_failed_gate_goes_back_to_the_executor(repo):
    state = await Forge(repo, [[WRONG_FIX, DONE], [write("answer.txt", "42\n"), DONE]]).run(
        checks=[CHECK], ship="merge"
    )

    assert [report.verification for report in state.task.gates] == ["failed", "verified"]
    assert CHECK in told(state)[1]
    assert repo.read("answer.txt") == "42\n"


async def test_saying_that_the_tests_pass_does_not_make_it_so(repo, buggy):
    boast = [say("All tests pass."), DONE]
    forge = Forge(repo, [[WRONG_FIX, *boast], boast, boast, [write("answer.txt", "42\n"), DONE]])
    state = await forge.run(checks=[CHECK], ship="merge")

    result = result_json(state)
    assert (exit_code(state), result["cause"], result["verification"]) == (3, "verification_failed", "failed")
    assert (state.model_calls, repo.git("rev-parse", "main")) == (3, buggy)
    assert repo.git("show", f"{result['branch']}:answer.txt") == "43"

    assert exit_code(await forge.resume()) == 0
    assert repo.git("rev-list", "--count", f"{buggy}..main") == "1"


async def test_changing_nothing_is_never_done(repo, buggy):
    script = {"executor": [[DONE], [DONE]], "referee": [[call("submit", verdict="reject")]]}
    state = await Forge(repo, script).run(checks=["test -f answer.txt"], ship="merge")

    assert (state.status, state.cause, repo.git("rev-parse", "main")) == ("paused", "needs_user_decision", buggy)
    assert "No file was changed" in state.message


async def test_with_no_check_the_result_is_unverified_and_is_not_merged(repo, buggy):
    state = await Forge(repo, [[FIX, DONE]]).run(ship="merge")

    result = result_json(state)
    assert (exit_code(state), result["verification"], result["shipped"]) == (4, "unverified", "branch")
    assert repo.git("rev-parse", "main") == buggy


async def test_a_change_that_no_test_depends_on_waits_for_a_person(repo):
    test = "import unittest\nclass T(unittest.TestCase):\n    def test_it(self): self.assertEqual(1 + 1, 2)\n"
    start = repo.commit({"test_it.py": test})
    state = await Forge(repo, [[FIX, DONE]]).run(ship="merge")

    assert (state.cause, state.task.report.verification) == ("needs_user_decision", "verified")
    assert repo.git("rev-parse", "main") == start

    assert exit_code(await Forge(repo, [], answers=["merge"]).resume()) == 0
    assert repo.read("answer.txt") == "42\n"


async def test_a_person_can_send_the_change_back_before_merging(repo):
    replies = [[FIX, DONE], [write("NEWS", "Fixed.\n"), DONE]]
    forge = Forge(repo, replies, answers=[Answer("revise", "Add a line to NEWS"), "merge"])
    state = await forge.run(checks=[CHECK])

    assert told(state)[-1] == "Add a line to NEWS"
    assert (repo.read("NEWS"), len(forge.seen(ev.Asked))) == ("Fixed.\n", 2)


async def test_words_typed_during_the_gate_reach_the_agent_before_anything_ships(repo):
    def steer_once(event):
        if isinstance(event, ev.StageEntered) and event.stage == "gate" and not forge.seen(ev.Steered):
            forge.order(Steer("Add a line to NEWS"))

    forge = Forge(repo, [[FIX, DONE], [write("NEWS", "Fixed.\n"), DONE]], watch=steer_once)
    await forge.run(checks=[CHECK], ship="merge")

    assert repo.git("show", "main:NEWS") == "Fixed."


async def test_a_blocked_agent_pauses_the_run_and_can_be_told_how_to_go_on(repo):
    forge = Forge(repo, [[call("submit", outcome="blocked", summary="Which answer?")], [FIX, DONE]])
    state = await forge.run(checks=[CHECK])
    assert state.cause == "needs_user_decision" and "Which answer?" in state.message

    assert exit_code(await forge.resume("Make it 42")) == 0


async def test_a_stop_keeps_the_work_on_the_branch_and_resuming_finishes(repo):
    def stop_after_the_edit(event):
        if isinstance(event, ev.ToolFinished) and event.diff:
            forge.order(Stop())

    forge = Forge(repo, [[FIX], [say("Nearly there."), DONE]], watch=stop_after_the_edit)
    state = await forge.run(checks=[CHECK], ship="merge")
    assert (state.status, state.message) == ("paused", "Stopped. All work is kept.")
    assert repo.git("show", f"{state.task.place.branch}:answer.txt") == "42"

    assert exit_code(await forge.resume()) == 0
    assert "wip" not in repo.git("log", "--format=%s")


async def test_a_fault_of_ours_is_named_as_such(repo, monkeypatch):
    repo.commit({".gsd/PROJECT.md": "# Answers\n"})
    monkeypatch.setattr("forge_tui.git.user_checkout.uncommittable_records", lambda *_: 1 / 0)
    forge = Forge(repo, [[FIX, DONE]])
    with pytest.raises(AssertionError, match="ZeroDivisionError"):
        await forge.run(checks=[CHECK])

    assert exit_code(forge.state) == 1 and "ZeroDivisionError" in forge.state.message
    monkeypatch.undo()
    assert repo.git("show", f"{forge.state.task.place.branch}:answer.txt") == "42"


async def test_a_chat_edits_the_checkout_and_goes_on_over_several_turns(repo):
    repo.write({"mine.txt": "already here\n"})
    forge = Forge(repo, [[FIX], [say("Changed.")], [say("It was 41.")]])
    state = await forge.run("Make it 42", kind="chat")
    assert (repo.read("answer.txt"), result_json(state)["changed_files"]) == ("42\n", ["answer.txt"])

    state = await forge.resume("What was it before?")
    assert (state.status, result_json(state)["answer"]) == ("completed", "It was 41.")


async def test_a_backlog_item_is_started_by_its_prefix_and_closed_by_the_merge(repo):
    item = "---\nid: I-20270101000000-answer\ntitle: Correct the answer\nstatus: inbox\n---\nIt is off by one.\n"
    repo.write({".gsd/items/I-20270101000000-answer.md": item})
    state = await Forge(repo, [[FIX, DONE]]).run("I-2027", item="I-2027", checks=[CHECK], ship="merge")

    assert exit_code(state) == 0 and "It is off by one." in told(state)[0]
    assert f"promoted_to: {state.task.id}" in repo.read(".gsd/items/I-20270101000000-answer.md")
    assert "item: I-20270101000000-answer" in repo.read(f".gsd/tasks/{state.task.id}/{state.task.id}-BRIEF.md")


@pytest.mark.parametrize(
    ("answers", "trust", "ran"), [(None, None, False), (["reject"], None, False), (None, True, True)]
)
async def test_a_repositorys_commands_wait_for_trust(repo, tmp_path, monkeypatch, answers, trust, ran):
    monkeypatch.setenv("FORGE_TUI_SANDBOX", "off")
    marker = tmp_path / "marker"
    repo.commit({".gsd/forge-prefs.jsonc": f'{{"worktree": {{"setup": "touch {marker}"}}}}'})
    await Forge(repo, [[FIX, DONE]], answers=answers).run(checks=[CHECK], ship="branch", trust=trust)

    assert marker.exists() == ran


@pytest.mark.parametrize(
    ("request_text", "options", "complaint"),
    [
        ("  ", {}, "request is empty"),
        ("x" * 500_000, {}, "longer than"),
        ("Fix it", {"route": "enormous"}, "no route named"),
        ("Fix it", {"headless": True, "ship": "merge"}, "never merges"),
    ],
    ids=["empty", "huge", "route", "headless"],
)
async def test_a_request_that_cannot_work_is_refused_and_leaves_no_run(repo, request_text, options, complaint):
    with pytest.raises(ForgeError, match=complaint):
        await Forge(repo, []).run(request_text, **options)

    assert not list(repo.root.glob(".git/forge-tui/runs/*"))


@pytest.mark.parametrize(
    ("path", "text", "complaint"),
    [
        ("loop.md", "# Loop\n\n~~~yaml\nsteps: many\n~~~\n", r"loop\.md:4: `steps`"),
        ("routes/small.md", "~~~yaml\nrepairs: 1\nstages: [execute, gat, ship]\n~~~\n", r"small\.md:3: .*mean `gate`"),
        ("executor.md", "Be brief.\n", "Move it to .gsd/contracts/roles/executor.md"),
    ],
)
async def test_a_mistake_in_a_projects_contract_is_named_before_the_run_starts(repo, path, text, complaint):
    repo.write({f".gsd/contracts/{path}": text})

    with pytest.raises(ForgeError, match=complaint):
        await Forge(repo, []).run(trust=True)


async def test_a_projects_first_tests_are_its_proof(repo):
    test = "import unittest, shelf\nclass T(unittest.TestCase):\n    def test_it(self): self.assertEqual(shelf.N, 1)\n"
    files = [write("shelf.py", "N = 1\n"), write("tests/__init__.py", ""), write("tests/test_shelf.py", test)]
    state = await Forge(repo, [[*files, DONE]]).run(checks=["python3 -m unittest tests.test_shelf"])

    assert state.task.report.proof_by_import == ["tests/test_shelf.py::T::test_it"]
