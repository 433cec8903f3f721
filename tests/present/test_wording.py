from forge_tui.base.display.styled_lines import plain_text
from forge_tui.journal.evidence import Check, CheckVerdict, GateReport
from forge_tui.journal.state import ToolCallEntry
from forge_tui.present.wording import call_line, evidence_lines


def test_a_submission_says_what_was_submitted():
    result = {"verdict": "reject", "findings": [{"text": "It drops a page.", "line": 3}]}

    assert plain_text([call_line(ToolCallEntry("submit", id="c1", arguments=result))]) == "submit It drops a page."


def test_why_a_check_did_not_run_is_said_once():
    verdict = CheckVerdict(Check("flake8", "flake8"), "not_found", reason="Install it.")
    report = GateReport("tree", "unverified", [verdict], notes=["`flake8` could not run. Install it.", "No tests ran."])

    said = plain_text(evidence_lines(report))
    assert said.count("Install it.") == 1 and "No tests ran." in said
