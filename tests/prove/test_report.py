from markdown_it import MarkdownIt

from forge_tui.base.display.styled_lines import plain_text
from forge_tui.journal.events import FileChange
from forge_tui.journal.evidence import Check, CheckVerdict, GateReport, WeakenedTest
from forge_tui.prove.annotations import github_annotations
from forge_tui.prove.markdown import markdown_report
from forge_tui.prove.report import headline, report_lines
from forge_tui.prove.result import ProveResult

ODD = "```\n# Heading <b>100%</b>\n::error::forged\x1b[2J"


def result(old, new, error=""):
    test = "t.py::test_a"
    failed = CheckVerdict(Check("pytest", "pytest"), "failed", True, 3, new_failures=[test], errors={test: error})
    changed = WeakenedTest("t.py::test_b", "passes only in its edited form", "t.py", old, new, kind="expectation")
    report = GateReport("HEAD", "failed", [failed], [changed])
    return ProveResult("a" * 40, "main", [FileChange("t.py", added=1, removed=1)], report)


def test_the_first_line_has_the_level_the_reason_and_the_tests_that_ran():
    text = plain_text(report_lines(result("assert f() == 1", "assert f() == 2"), 100))

    assert text.splitlines()[:2] == ["✗ failed · 1 test fails · 4 tests ran", "1 file, +1 −1, against main (aaaaaaaa)"]
    assert "  assert f() == 1 │ assert f() == 2" in text


def test_a_narrow_terminal_has_the_old_test_above_the_new():
    assert "  - old\n  + new" in plain_text(report_lines(result("old", "new"), 12))


def test_text_from_the_change_stays_text_in_markdown_and_annotations(repo):
    odd = result("old", ODD, ODD)

    html = MarkdownIt().render(markdown_report(odd))
    commands = github_annotations(repo.handle, odd).splitlines()

    assert "<h1>" not in html and "<b>" not in html and "\x1b" not in html
    assert [command.split()[0] for command in commands] == ["::notice", "::error", "::error"]
    assert "100%25" in commands[1]


def test_a_runner_with_no_report_is_not_said_to_have_run_no_tests():
    passed = CheckVerdict(Check("npm test", "npm test"), "passed")

    line = plain_text([headline(GateReport("HEAD", "verified", [passed], proof=["npm test"]))])

    assert line == "✓ verified · the checks pass only with the change · the runner reported no count of tests"
