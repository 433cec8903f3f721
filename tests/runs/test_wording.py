from forge_tui.base.lines import plain
from forge_tui.runs.evidence import Check, CheckVerdict, GateReport
from forge_tui.runs.state import Call
from forge_tui.runs.wording import call_line, evidence_lines


def test_a_submission_says_what_was_submitted():
    result = {"verdict": "reject", "findings": [{"text": "It drops a page.", "line": 3}]}

    assert plain([call_line(Call("submit", id="c1", arguments=result))]) == "submit It drops a page."


def test_why_a_check_did_not_run_is_said_once():
    verdict = CheckVerdict(Check("flake8", "flake8"), "not_found", reason="Install it.")
    report = GateReport("tree", "unverified", [verdict], notes=["`flake8` could not run. Install it.", "No tests ran."])

    said = plain(evidence_lines(report))
    assert said.count("Install it.") == 1 and "No tests ran." in said
