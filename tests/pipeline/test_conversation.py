from types import SimpleNamespace

import pytest

from forge_tui.base.git import find_repo
from forge_tui.commands.prompt_intent import prompt_intent_of
from forge_tui.journal import events as ev
from forge_tui.journal.conversation import turns_so_far
from forge_tui.journal.orders import StartRun
from forge_tui.journal.questions import Answer
from forge_tui.journal.state import ModelEntry, RunState, UserEntry
from forge_tui.journal.store import RunStore
from forge_tui.present.result import last_answer
from tests.support.forge import BUGGY, CHECK, DONE, FIX, Forge, call, say, write
from tests.support.milestone_story import APPROVE, does, submit, task

pytestmark = pytest.mark.usefixtures("no_sandbox")

START = call("start_task", files=1, brief="Make the answer 42")
ADVICE = "It is one short. I would make it 42."


async def say_at_prompt(forge, words):
    """Sends plain words as a front end does, to the run that it has open."""
    state = forge.engine.run and forge.state
    order = prompt_intent_of(SimpleNamespace(state=state, is_live=False), False).order(words)
    if isinstance(order, StartRun):
        order.follows = state.id if state else ""
    order.options.checks, order.options.ship, order.options.trust = [CHECK], "merge", True
    return await forge.until_rest(order)


def brief_of(state, role):
    return [unit for unit in state.units.values() if unit.started.role == role][-1].said[0].text


async def test_a_question_is_answered_and_do_that_makes_it_a_task_with_no_second_triage(repo):
    repo.commit(BUGGY)
    script = {
        "triage": [submit(files=0, is_question=True)],
        "ask": [[say(ADVICE)], [say("Only check.sh reads it.")], [START]],
        "executor": [[FIX, DONE]],
    }
    forge = Forge(repo, script)

    state = await say_at_prompt(forge, "Why does the check fail?")
    assert (state.kind, state.status, last_answer(state), state.deliverables) == ("ask", "completed", ADVICE, [])
    await say_at_prompt(forge, "Who reads it?")
    state = await say_at_prompt(forge, "ok, do that")

    assert (state.kind, state.status, state.model_calls) == ("task", "completed", 5)
    assert (repo.root / "answer.txt").read_text() == "42\n"
    assert (state.request, state.task.title) == ("ok, do that", "Make the answer 42")
    brief = brief_of(state, "executor")
    assert all(words in brief for words in ("Why does the check fail?", ADVICE, "Only check.sh reads it."))
    assert brief.count("Who reads it?") == 1
    assert "./: README.md answer.txt" in brief_of(state, "ask")
    assert "criteria" not in str(state.units[state.task.id].started.tools)
    assert RunStore(find_repo(repo.root)).load(state.id).earlier == state.earlier


async def test_a_follow_up_goes_through_triage_when_the_answerer_cannot_start_a_task(repo):
    repo.commit(
        BUGGY | {".gsd/contracts/roles/ask.md": "Answer.\n\n~~~yaml\ntier: standard\ntools: [read_file]\n~~~\n"}
    )
    forge = Forge(repo, {"ask": [[say(ADVICE)]], "triage": [submit(files=1)], "executor": [[FIX, DONE]]})
    await forge.run("Why does the check fail?", "ask", None, trust=True)
    state = await say_at_prompt(forge, "ok, do that")

    assert state.task.shipped
    assert ADVICE in brief_of(state, "executor")


async def test_a_question_that_was_asked_as_read_only_starts_no_task(repo):
    repo.commit(BUGGY)
    state = await Forge(repo, [[START], [say(ADVICE)]]).run("Fix the answer", "ask", None)

    assert (state.kind, state.status, last_answer(state), state.deliverables) == ("ask", "completed", ADVICE, [])


async def test_a_script_gets_a_task_even_if_its_request_reads_as_a_question(repo):
    repo.commit(BUGGY)
    forge = Forge(repo, {"triage": [submit(files=0, is_question=True)], "executor": [[FIX, DONE]]})

    assert (await forge.run("Could it be 42?", route=None, checks=[CHECK])).task.shipped


async def test_a_follow_up_knows_the_last_task_and_what_became_of_it(repo):
    repo.commit(BUGGY)
    script = {
        "triage:the same": [submit(files=1, brief="Put 42 in spare.txt")],
        "triage": [submit(files=1)],
        "executor:the same for": [[write("spare.txt", "42\n"), DONE]],
        "executor": [[FIX, DONE]],
    }
    forge = Forge(repo, script)
    first = await say_at_prompt(forge, "Fix the answer for the pelican")
    state = await say_at_prompt(forge, "now the same for the spare")

    assert (state.task.title, state.model_calls) == ("Put 42 in spare.txt", 2)
    known = ("for the pelican", "It was one short.", "answer.txt", first.task.shipped.commit[:12])
    assert all(words in brief_of(state, role) for words in known for role in ("triage", "executor"))


def test_a_long_conversation_keeps_its_latest_turns_whole_and_stops_growing():
    earlier = []
    for number in range(100):
        entries = [UserEntry(f"Question {number}"), ModelEntry(f"Answer {number} " + "word " * 1000)]
        earlier = turns_so_far(RunState(kind="ask", earlier=earlier, entries=entries))

    assert earlier[-1] == ev.Turn("Question 99", "Answer 99 " + "word " * 1000)
    assert earlier[0].said == "Question 70"
    assert sum(len(turn.said + turn.reply) for turn in earlier) < 30_000


async def test_a_planner_knows_what_fails_and_a_fixer_gets_the_diff_and_the_answers(repo):
    repo.commit({"check.sh": "test -f hello.txt\n"})
    script = {
        "planner": [submit(tasks=[task("Say hello", "hello.txt", "hello")])],
        "executor:# T01": [[call("ask_user", question="To whom?")], does("hello.txt", "hello Ada")],
        "executor": [[call("edit_file", path="hello.txt", old_text="Ada", new_text="Ada!"), DONE]],
        "reviewer": APPROVE,
    }
    forge = Forge(repo, script, answers=[Answer("reply", "Only Ada"), Answer("revise", "Louder"), "merge"])
    state = await forge.run("Greet", route="medium", approve="all", checks=[CHECK])

    assert state.status == "completed", state.message
    assert f"## Failing before the change\n- `{CHECK}`" in brief_of(state, "planner")
    assert "+hello Ada" in brief_of(state, "executor")
    assert all("To whom? The user answered: Only Ada" in brief_of(state, role) for role in ("executor", "reviewer"))
    _, result, words = state.units[state.task.id].said
    assert (result.text.splitlines()[1].split()[1], words.text) == ("verified", "Louder")
    assert "-hello Ada\n+hello Ada!" in brief_of(state, "reviewer").partition("Changed since the last review")[2]
    [turn] = turns_so_far(state)
    assert turn.reply.startswith("The agent asked: To whom?") and "To whom?" not in turn.said


async def test_a_fifty_line_change_is_reviewed_but_not_planned_and_can_be_discussed_first(repo):
    repo.commit(BUGGY)
    script = {
        "triage": [submit(files=3, lines=50)],
        "interviewer": [submit(questions=[{"question": "Which number?"}])],
        "executor": [[FIX, DONE]],
        "reviewer": APPROVE,
    }
    forge = Forge(repo, script, answers=[Answer("reply", "Forty-two"), "merge"])
    state = await forge.run(route=None, checks=[CHECK], discuss=True)

    assert (state.route.route, state.status) == ("medium", "completed")
    assert [unit.started.role for unit in state.units.values()] == list(script)
    assert "Which number? The user answered: Forty-two" in brief_of(state, "executor")


async def test_a_task_is_told_what_a_similar_past_run_had_to_put_right(repo):
    repo.commit(BUGGY)
    script = {
        "executor:## Request\nRound the invoice totals": [[FIX, DONE], [write("notes.txt", "cents\n"), DONE]],
        "executor": [submit(outcome="blocked")],
    }
    forge = Forge(repo, script, answers=[Answer("revise", "Never use floats"), "merge"])
    first = (await forge.run("Round the invoice totals", checks=[CHECK])).id

    similar = brief_of(await forge.run("Show invoice totals in euros", checks=[CHECK]), "executor")
    other = brief_of(await forge.run("Rename the logo", checks=[CHECK]), "executor")
    assert "Round the invoice totals" in similar and "Never use floats" in similar
    assert "Never use floats" not in other
    follow_up = StartRun("task", "Round the invoice taxes", ev.Options(route="small"), follows=first)
    brief = brief_of(await forge.until_rest(follow_up), "executor")
    assert (brief.count("Never use floats"), "Similar earlier" in brief) == (1, False)
