"""The person's last word on the gate, and the executor's right to object."""

import pytest

from forge_tui.base.files import write_atomically
from forge_tui.journal import events as ev
from forge_tui.journal.questions import Answer
from forge_tui.pipeline.review.overruling import SHIP, SKIP_HOOK
from forge_tui.prefs.load import user_file
from forge_tui.present.result import exit_code
from tests.pipeline.shipping.test_shipping import hook
from tests.support import milestone_story as story
from tests.support.forge import BUGGY, CHECK, DONE, FIX, Forge, call, write
from tests.support.gates import CALC, UNITTEST

pytestmark = pytest.mark.usefixtures("no_sandbox")

BROKEN = "test -f never.txt"
DISPUTE = call("submit", outcome="done", dispute="No task could make that file.")


async def test_a_dispute_spends_no_repair_and_the_person_can_drop_the_check(repo):
    repo.commit(BUGGY)
    forge = Forge(repo, [[FIX, DISPUTE]], answers=[lambda asked: Answer("reply", asked.options[2])])

    state = await forge.run(checks=[CHECK, BROKEN], ship="merge")

    assert "No task could make that file." in forge.seen(ev.Asked)[0].question.text
    assert (exit_code(state), state.model_calls) == (0, 1)
    assert "Forge-Ruling: dropped the check test" in repo.git("log", "-1", "--format=%B")


async def test_a_check_that_is_dropped_in_one_slice_stays_dropped_in_the_next(repo):
    repo.commit(story.FILES)
    write_atomically(user_file(), '{"verification": {"preference_commands": ["test ! -f hello.txt"]}}')
    script = story.SCRIPT | {
        "planner:**S01: Greet**": [story.submit(tasks=[story.task("Say hello", "hello.txt", "hello")])],
        "executor:# T01: Say hello": [[write("hello.txt", "hello"), DISPUTE]],
    }

    def answer(asked):
        drops = [option for option in getattr(asked, "options", ()) if option.startswith("Drop")]
        return Answer("reply", drops[0]) if drops else "approve"

    state = await Forge(repo, script, answers=[answer] * 9).run(story.REQUEST, ship="merge", **story.OPTIONS)

    assert [len(task.report.dropped) for task in state.tasks.values() if task.kind == "slice"] == [1, 1]


async def test_a_disputed_hook_goes_to_the_person_who_can_skip_it(repo):
    repo.commit(BUGGY)
    hook(repo, "pre-commit", "echo old trouble; exit 1")
    forge = Forge(repo, [[FIX, DISPUTE]], answers=[Answer("reply", SKIP_HOOK)])

    state = await forge.run(checks=[CHECK], ship="merge")

    assert "old trouble" in forge.seen(ev.Asked)[0].question.text
    assert (exit_code(state), state.model_calls) == (0, 1)
    assert "Forge-Ruling: dropped the check pre-commit hook" in repo.git("log", "-1", "--format=%B")


async def test_what_ships_over_a_failed_gate_says_so_and_is_never_verified(repo):
    repo.commit(BUGGY)
    write_atomically(user_file(), '{"repair": {"budget": 0}}')
    forge = Forge(repo, [[FIX, DONE]], answers=[Answer("reply", SHIP), "merge"])

    assert "--overrule" in (await forge.run(checks=[BROKEN])).next_step
    state = await forge.resume(overrule=True)

    assert (exit_code(state), state.task.shipped.mode) == (4, "merge")
    assert "Forge-Result: failed\nForge-Ruling: shipped over a failed gate" in repo.git("log", "-1", "--format=%B")


async def test_one_answer_accepts_old_failures_as_known(repo):
    repo.commit(BUGGY | CALC)
    write_atomically(user_file(), f'{{"verification": {{"preference_commands": ["{CHECK}", "{UNITTEST}"]}}}}')
    forge = Forge(repo, [[FIX, DONE]], answers=["known", "merge"])

    state = await forge.run()

    assert [report.verification for report in state.task.gates] == ["partially_verified", "verified"]
    assert "Forge-Ruling: accepted 1 old failure as known" in repo.git("log", "-1", "--format=%B")
