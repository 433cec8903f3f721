"""The offer to ship that comes while a slow suite is still running."""

import pytest

from forge_tui.gate import baseline
from forge_tui.journal import events as ev
from tests.support.forge import DONE, Forge, write
from tests.support.gates import CALC, FIXED, UNITTEST, suite
from tests.support.milestone_story import APPROVE, submit

pytestmark = pytest.mark.usefixtures("no_sandbox")

FIX = write("calc.py", FIXED)


@pytest.fixture
def suite_may_end(repo, tmp_path, monkeypatch):
    """Makes the suite slow on the fixed code. Its last test ends once the returned file exists."""
    monkeypatch.setattr(baseline, "SLOW_SECONDS", 0.02)
    signal = tmp_path / "may-end"
    waits = f"while '+' in open(*glob.glob('c*.py')).read() and not os.path.exists('{signal}'): time.sleep(0.02)"
    slow = suite("import glob, os, time", test_slow=waits)
    repo.commit(CALC | {"tests/test_slow.py": slow})
    return signal


@pytest.mark.parametrize("moves", [False, True], ids=["in-place", "replayed"])
async def test_someone_who_waited_merges_the_whole_result_with_one_answer(repo, suite_may_end, moves):
    def wait(_offer):
        suite_may_end.touch()
        return "later"

    def merge(_offer):
        if moves:
            repo.commit({"notes.txt": "newer\n"})
        return "merge"

    forge = Forge(repo, [[FIX, DONE]], answers=[wait, merge])
    state = await forge.run(checks=[UNITTEST])

    first, *later = state.task.gates
    assert first.is_provisional and {report.verification for report in later} == {"verified"}
    assert len(forge.seen(ev.Asked)) == 2 and "Forge-Result: verified" in repo.git("log", "-1", "main")


async def test_someone_who_does_not_wait_merges_what_was_checked_so_far(repo, suite_may_end):
    state = await Forge(repo, [[FIX, DONE]], answers=["merge"]).run(checks=[UNITTEST])

    assert state.task.report.doubts == [f"The whole of `{UNITTEST}` has not run on this tree."]
    assert "Forge-Result: partially_verified" in repo.git("log", "-1", "main")


async def test_nothing_is_offered_before_the_review(repo, suite_may_end):
    suite_may_end.touch()
    script = {"triage": [submit(files=3, lines=50)], "executor": [[FIX, DONE]], "reviewer": APPROVE}
    state = await Forge(repo, script, answers=["merge"]).run(route=None, checks=[UNITTEST])

    assert [report.verification for report in state.task.gates] == ["verified"]


async def test_nothing_is_offered_while_no_test_has_run(repo, monkeypatch):
    monkeypatch.setattr(baseline, "SLOW_SECONDS", 0.02)
    repo.commit(CALC)
    state = await Forge(repo, [[FIX, DONE]], answers=["merge"]).run(checks=["sleep 0.1; grep -q + calc.py"])

    assert [report.verification for report in state.task.gates] == ["verified"]
