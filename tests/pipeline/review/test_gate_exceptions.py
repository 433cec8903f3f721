"""What passes the gate only on a referee's word."""

import pytest

from forge_tui.present.result import exit_code, result_json
from tests.support.forge import BUGGY, CHECK, DONE, FIX, Forge, write
from tests.support.reviews import APPROVE, does, medium, submit, task, told

pytestmark = pytest.mark.usefixtures("no_sandbox")

REFUSE = [submit(verdict="reject", reason="The request needs it.")]
TESTED = {"answer.txt": "41\n", "tests/check.sh": "grep -qx 41 answer.txt\n"}
RETESTED = [
    FIX,
    write("tests/check.sh", "grep -qx 42 answer.txt\n"),
    *submit(outcome="done", changed_tests=[{"test": "tests/check.sh", "reason": "The answer is now 42."}]),
]


async def test_an_empty_change_that_a_referee_accepts_is_finished_but_never_verified(repo):
    start = repo.commit(BUGGY | {"answer.txt": "42\n"})
    state = await Forge(repo, {"executor": [[DONE], [DONE]], "referee": APPROVE}).run(checks=[CHECK], ship="merge")

    assert (exit_code(state), result_json(state)["changed_files"], repo.git("rev-parse", "main")) == (4, [], start)
    assert "It was one short." in told(state, "referee")[0]


async def test_a_person_who_is_there_judges_an_empty_change_themselves(repo):
    state = await Forge(repo, {"executor": [[DONE], [DONE]]}, answers=[]).run(checks=["test -f README.md"])

    assert (state.cause, told(state, "referee")) == ("needs_user_decision", [])


async def test_headless_a_referee_accepts_changed_tests_and_they_are_listed_as_risks(repo):
    repo.commit(TESTED)
    forge = Forge(repo, {"executor": [RETESTED], "referee": APPROVE})
    state = await forge.run(checks=["sh tests/check.sh"], headless=True)

    assert exit_code(state) == 0
    assert any("now 42" in risk for risk in state.task.report.open_risks)
    assert all(words in told(state, "referee")[0] for words in ("grep -qx 41", "grep -qx 42"))


async def test_changed_tests_that_a_referee_refuses_never_ship(repo):
    repo.commit(TESTED)
    forge = Forge(repo, {"executor": [RETESTED, RETESTED[2:], RETESTED[2:]], "referee": REFUSE})
    state = await forge.run(checks=["sh tests/check.sh"], headless=True)

    assert (state.cause, state.task.shipped, len(told(state, "referee"))) == ("review_blocked", None, 1)


async def test_no_referee_stands_in_for_a_person_unless_the_run_is_headless(repo):
    repo.commit(TESTED)
    state = await Forge(repo, {"executor": [RETESTED]}).run(checks=["sh tests/check.sh"], approve="all")

    assert (exit_code(state), told(state, "referee")) == (4, [])


async def test_a_planned_check_that_lacks_its_file_goes_back_once(repo):
    step = task("Say hello", "hello.txt", "hello", verify=["sh tests/hello.sh"])
    executor = [does("hello.txt", "hello"), [DONE], does("tests/hello.sh", "grep -q hello hello.txt")]
    forge = Forge(repo, medium(step, executor=executor))
    state = await forge.run(route="medium", approve="all")

    assert (state.cause, told(state, "executor")[0].count("is in the plan")) == ("environment", 1)
    assert exit_code(await forge.resume()) == 0
