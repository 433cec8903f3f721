"""The offer to ship that comes while a slow suite is still running."""

import pytest

from forge_tui.gate import baseline
from forge_tui.journal import events as ev
from tests.support.forge import BUGGY, DONE, FIX, Forge

pytestmark = pytest.mark.usefixtures("no_sandbox")


@pytest.fixture
def suite_may_end(repo, tmp_path, monkeypatch):
    """Makes the check slow. It ends once the returned file exists."""
    monkeypatch.setattr(baseline, "SLOW_SECONDS", 0)
    signal = tmp_path / "may-end"
    repo.commit(BUGGY | {"check.sh": f"until test -e '{signal}'; do sleep 0.02; done\n{BUGGY['check.sh']}"})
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
    state = await forge.run(checks=["sh check.sh"])

    first, *later = state.task.gates
    assert first.is_provisional and {report.verification for report in later} == {"verified"}
    assert len(forge.seen(ev.Asked)) == 2 and "Forge-Result: verified" in repo.git("log", "-1", "main")


async def test_someone_who_does_not_wait_merges_what_was_checked_so_far(repo, suite_may_end):
    state = await Forge(repo, [[FIX, DONE]], answers=["merge"]).run(checks=["sh check.sh"])

    assert state.task.report.doubts == ["The whole of `sh check.sh` has not run on this tree."]
    assert "Forge-Result: partially_verified" in repo.git("log", "-1", "main")
