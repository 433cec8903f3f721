"""A conflict that has no markers is a person's to settle."""

from pathlib import Path

import pytest

from forge_tui.journal import events as ev
from forge_tui.journal.questions import Answer, Query, ShipOffer
from forge_tui.present.result import exit_code
from tests.pipeline.shipping.test_shipping import meanwhile, then
from tests.support.forge import BUGGY, CHECK, DONE, FIX, Forge, call, write

pytestmark = pytest.mark.usefixtures("no_sandbox")

WORK = [FIX, call("edit_file", path="old.txt", old_text="old", new_text="task"), DONE]


@pytest.fixture(autouse=True)
def start(repo):
    repo.commit(BUGGY | {"old.txt": "old\n"})


def option(number):
    return lambda question: Answer("reply", question.options[number])


async def test_resuming_alone_merges_nothing_and_a_chosen_side_does(repo):
    forge = Forge(repo, [WORK], watch=meanwhile(lambda: repo.commit({"old.txt": None})))
    await forge.run(checks=[CHECK], ship="merge")
    state = await forge.resume()
    assert (state.cause, state.model_calls, repo.read("answer.txt")) == ("merge_conflict", 1, "41\n")
    assert "old.txt (deleted there" in state.message
    assert repo.git("show", f"{state.task.place.branch}:old.txt") == "task"

    state = await Forge(repo, [], answers=[option(0)]).resume(run_id=state.id)
    assert (exit_code(state), repo.read("answer.txt")) == (0, "42\n") and not (repo.root / "old.txt").exists()


async def test_a_script_goes_on_once_the_two_sides_agree(repo):
    forge = Forge(repo, [WORK], watch=meanwhile(lambda: repo.write({"old.txt": None})))
    state = await forge.run(checks=[CHECK], ship="apply")
    assert (state.cause, repo.read("answer.txt")) == ("merge_conflict", "41\n")

    Path(state.task.place.folder, "old.txt").unlink()
    assert (exit_code(await forge.resume()), repo.read("answer.txt")) == (0, "42\n")


async def test_a_conflict_cancels_the_answer_to_merge(repo):
    answers = [then("merge", lambda: repo.commit({"old.txt": None})), option(1), "merge"]
    forge = Forge(repo, [WORK], answers=answers)
    state = await forge.run(checks=[CHECK])

    assert [type(asked.question) for asked in forge.seen(ev.Asked)] == [ShipOffer, Query, ShipOffer]
    assert (exit_code(state), repo.read("old.txt")) == (0, "task\n")


async def test_the_executor_still_gets_the_text_conflicts_beside_a_settled_one(repo):
    resolve = [[call("read_file", path="answer.txt")], [write("answer.txt", "42\n"), DONE]]
    move = meanwhile(lambda: repo.commit({"old.txt": None, "answer.txt": "40\n"}))
    state = await Forge(repo, [WORK, *resolve], answers=[option(0)], watch=move).run(checks=[CHECK], ship="merge")

    assert (exit_code(state), repo.read("answer.txt")) == (0, "42\n") and "old.txt" not in state.unit.said[1].text
