import msgspec
import pytest

from forge_tui.journal.evidence import Check, CheckVerdict, GateReport
from forge_tui.journal.migration import upgrade_check
from forge_tui.pipeline.task import with_required_checks


@pytest.mark.parametrize(
    ("flags", "origin"),
    [
        ({"required": True}, "user"),
        ({}, "prefs"),
        ({"detected": True}, "detected"),
        ({"required": True, "detected": True}, "plan"),
    ],
)
def test_an_older_journal_tells_the_origin_by_its_flags_and_only_the_users_check_is_proof(flags, origin):
    stored = {"name": "tests", "command": "sh t.sh"} | flags
    upgrade_check(stored)
    check = msgspec.convert(stored, Check)

    assert check == Check("tests", "sh t.sh", required="required" in flags, origin=origin)
    assert GateReport("tree", "verified", [CheckVerdict(check, "passed")]).is_proved == (origin == "user")


def test_a_plan_that_repeats_the_users_check_leaves_it_theirs():
    users, planned = (Check("tests", "sh t.sh", required=True, origin=origin) for origin in ("user", "plan"))

    assert with_required_checks([users], [planned]) == [users]
