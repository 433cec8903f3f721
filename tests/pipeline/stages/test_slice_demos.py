"""How a slice, a milestone and an epic end."""

import pytest

from forge_tui.gsd.backlog import read_backlog
from forge_tui.gsd.stores.ledger import read_ledger
from forge_tui.gsd.stores.memory import read_memory
from forge_tui.gsd.tree.loading import read_project
from forge_tui.journal import events as ev
from forge_tui.journal.questions import Answer
from forge_tui.present.result import exit_code, result_json
from tests.support.forge import Forge, call, write
from tests.support.milestone_story import SHAPING
from tests.support.reviews import APPROVE, FOLDER, SLICE, one_slice, rejects, submit, told

pytestmark = pytest.mark.usefixtures("no_sandbox")

MILESTONE = {"kind": "milestone", "route": "high", "milestone": "M001"}


def learns(edit, lesson):
    return [edit, *submit(outcome="done", summary="Greets.", lessons=[{"text": lesson}])]


WARMER = call("edit_file", path="hello.txt", old_text="hello", new_text="hello, friend")
BUILDERS = {
    "executor:Your task": [learns(write("hello.txt", "hello\n"), "Greetings are lower-case")],
    "executor:Done already": [learns(WARMER, "Visitors are friends")],
}


@pytest.fixture(autouse=True)
def planned(repo):
    repo.commit(SLICE)


async def test_a_rejected_demo_goes_back_through_gate_and_review_and_the_milestone_is_summed_up(repo):
    forge = Forge(repo, one_slice(**BUILDERS), answers=[Answer("reject", "Be warmer"), "approve"])
    state = await forge.run(ship="merge", **MILESTONE)

    demo = forge.seen(ev.Asked)[0].question
    assert (demo.queued, exit_code(state), repo.read("hello.txt")) == (True, 0, "hello, friend\n")
    for text in (demo.document, repo.read(f"{FOLDER}/S01-UAT.md"), told(state, "spec_reviewer")[0]):
        assert all(words in text for words in ("You are greeted.", "The greeting is friendly"))
    assert all(words in told(state, "executor")[-1] for words in ("Be warmer", "Greetings are lower-case"))
    assert repo.read(f"{FOLDER}/S01-REVIEW.md").count("reviewer: approve") == 4
    assert "Skill: risk-radar" in told(state, "planner")[0]

    (milestone,), (entry,) = read_project(repo.root).milestones, read_ledger(repo.root).entries
    assert (milestone.done, milestone.verification) == (True, "verified")
    assert (entry.id, entry.slices, entry.key_files) == ("M001", ["S01 — Greet"], ["hello.txt"])
    remembered = {(memory.unit, memory.text) for memory in read_memory(repo.root).entries}
    assert remembered == {("M001__S01", "Greetings are lower-case"), ("M001__S01", "Visitors are friends")}
    assert repo.git("status", "--porcelain") == ""


async def test_with_nobody_there_a_demo_waits_until_it_is_accepted_by_flag(repo):
    forge = Forge(repo, one_slice(**BUILDERS))
    state = await forge.run(**MILESTONE)

    assert (state.cause, "demo" in state.message) == ("needs_user_decision", True)
    calls = state.model_calls
    state = await forge.resume(approve="all")
    assert (exit_code(state), state.model_calls) == (0, calls)


async def test_headless_a_model_tries_the_demo_before_anything_builds_on_the_slice(repo):
    def warms_up(event):
        if isinstance(event, ev.MessageAdded) and event.purpose == "demo":
            script["demo_checker"][:] = APPROVE

    script = one_slice(demo_checker=[submit(verdict="reject", reason="It is cold.")], **BUILDERS)
    state = await Forge(repo, script, watch=warms_up).run(headless=True, approve="all", **MILESTONE)

    assert (exit_code(state), "It is cold." in told(state, "executor")[-1]) == (0, True)
    assert repo.git("show", f"{result_json(state)['branch']}:hello.txt") == "hello, friend"
    assert "friendly" in repo.git("show", f"{result_json(state)['branch']}:{FOLDER}/S01-UAT.md")


async def test_an_epic_is_reviewed_on_its_branch_and_again_on_resuming(repo):
    look = call("read_file", path="hello.txt")
    script = one_slice(
        **SHAPING,
        **BUILDERS,
        **{"integration_reviewer:Earlier findings": APPROVE, "integration_reviewer": [[look], rejects("No fit")]},
        splitter=[submit(milestones=[{"title": "Greet", "request": "People are greeted."}])],
        plan_checker=APPROVE,
        triage=[submit(files=12)],
    )
    forge = Forge(repo, script)
    state = await forge.run("Good manners", route="epic", approve="all")

    assert (state.cause, state.message) == ("review_blocked", "The integration review blocks: hello.txt:1: No fit")
    assert "hello" in forge.seen(ev.ToolFinished)[-2].output
    state = await forge.resume()
    assert exit_code(state) == 0
    repo.git("merge", result_json(state)["branch"])
    assert [item.title for item in read_backlog(repo.root)[0]] == ["No fit"]
