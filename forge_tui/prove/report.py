"""The report of `prove` as lines, for a terminal and for the cockpit."""

import shutil
from difflib import unified_diff
from textwrap import dedent

from forge_tui.base.display.styled_lines import Line, Span, Tone, paragraph
from forge_tui.base.text import count, first_few, head_and_tail, one_line, printable
from forge_tui.journal.events import Finding
from forge_tui.journal.evidence import CheckVerdict, GateReport, WeakenedTest
from forge_tui.present.aligned_lines import aligned_lines
from forge_tui.present.lines import marks_lines, marks_summary
from forge_tui.present.wording import VERIFICATION_LABELS, verdict_spans
from forge_tui.prove.result import ProveResult

ACCEPT_HINT = "If these are meant, a person can accept them: forge-tui prove --accept"
MOST_LISTED = 10
_MOST_PROOF = 5
_MOST_ROWS = 16
_OUTPUT_CHARACTERS = 1500
_CONTEXT_LINES = 6
_DIFF_TONES: dict[str, Tone] = {"+": "good", "-": "bad"}
_KINDS = {"weakened": "weakened", "expectation": "changed", "rewritten": "rewritten", "suspicion": "suspicious"}
_DOT = Span(" · ", "muted")


def main_reason(report: GateReport) -> str:
    """Returns, in a few words, why the report has its level."""
    if blocking := next((verdict for verdict in report.checks if verdict.blocks), None):
        failures = blocking_failures(blocking)
        if blocking.check.kind == "tests" and failures:
            return f"{count(len(failures), 'test fails', 'tests fail')}"
        return f"the {one_line(blocking.check.name)} check does not pass"
    if weakened := [test for test in report.weakened if test.blocks]:
        return count(len(weakened), "test was weakened", "tests were weakened")
    if report.doubts:
        return one_line(report.doubts[0], 200).removesuffix(".")
    if proof := proving_tests(report):
        return count(len(proof), "test proves the change", "tests prove the change")
    return "the checks pass only with the change" if report.proof else "the checks pass"


def blocking_failures(verdict: CheckVerdict) -> list[str]:
    """Returns the tests or findings that block. The check's own name stands for it when it reported none."""
    failures = verdict.new_failures + (verdict.inherited if verdict.check.required else [])
    return [test for test in failures if test != verdict.check.name]


def proving_tests(report: GateReport) -> list[str]:
    """Returns the proof that is by name. A runner with no report gives only its check's."""
    checks = {verdict.check.name for verdict in report.checks}
    return [test for test in report.proof + report.proof_by_import if test not in checks]


def kind_of(test: WeakenedTest) -> str:
    return "accepted" if test.accepted else _KINDS[test.kind]


def headline(report: GateReport) -> Line:
    has_suite_run = any(verdict.check.kind == "tests" and verdict.ran for verdict in shown_checks(report))
    is_uncounted = has_suite_run and not report.tests_run
    ran = Span("the runner reported no count of tests" if is_uncounted else f"{count(report.tests_run, 'test')} ran")
    line = [VERIFICATION_LABELS[report.verification], _DOT, Span(main_reason(report)), _DOT, ran]
    summary = marks_summary(report)
    return [*line, _DOT, *summary] if summary else line


def scope_text(result: ProveResult) -> str:
    """Returns the size of the change, and what it is set against."""
    name, short = one_line(result.base_name), result.base[:8]
    base = short if result.base.startswith(name) else f"{name} ({short})"
    if not result.files:
        return f"Nothing differs from {base}. To judge the last commit, give --base HEAD~1."
    added, removed = sum(file.added for file in result.files), sum(file.removed for file in result.files)
    return f"{count(len(result.files), 'file')}, +{added:,} −{removed:,}, against {base}"


def report_lines(result: ProveResult, width: int) -> list[Line]:
    """Returns the whole report. Long lists are cut, and say by how much."""
    report = result.evidence
    changed = [changed_test_lines(test, width) for test in report.weakened[:MOST_LISTED]]
    blocking = [finding for finding in result.findings if finding.severity == "blocking"]
    rejection = [[Span(f"✗ The review has {count(len(blocking), 'blocking finding')}", "bad")]] if blocking else []
    sections = [
        [*rejection, headline(report), [Span(scope_text(result), "muted")]],
        [line for verdict in shown_checks(report) for line in _check_lines(verdict)],
        _proof_lines(report),
        marks_lines(report),
        *changed,
        _more(len(report.weakened) - MOST_LISTED),
        [line for finding in result.findings for line in _finding_lines(finding)],
        [
            *(line for doubt in report.doubts for line in paragraph(f"! {printable(doubt)}", "warn")),
            *(line for note in report.notes for line in paragraph(printable(note), "muted")),
        ],
    ]
    return [line for section in sections if section for line in ([], *section)][1:]


def terminal_report(result: ProveResult) -> list[Line]:
    """Returns the report at the terminal's width, with how to accept what can be."""
    hint = paragraph(ACCEPT_HINT, "muted") if result.can_accept else []
    return report_lines(result, shutil.get_terminal_size((120, 24)).columns) + hint


def shown_checks(report: GateReport) -> list[CheckVerdict]:
    """Returns the project's checks, and any of the gate's own that blocks."""
    return [verdict for verdict in report.checks if verdict.check.command or verdict.blocks]


def failure_output(verdict: CheckVerdict) -> str:
    """Returns a blocking check's output, unless its failures have been explained one by one."""
    failures = blocking_failures(verdict)
    is_explained = verdict.check.kind != "tests" or all(verdict.errors.get(test) for test in failures)
    if not verdict.blocks or (is_explained and failures):
        return ""
    return head_and_tail(printable(verdict.output), _OUTPUT_CHARACTERS).strip()


def _check_lines(verdict: CheckVerdict) -> list[Line]:
    command = Span(f"  {one_line(verdict.check.command)}", "muted")
    lines = [[Span(f"{one_line(verdict.check.name)} ", "title"), *verdict_spans(verdict), command]]
    lines += paragraph(printable(verdict.reason) if verdict.blocks else "", "warn", "  ")
    failures = blocking_failures(verdict)
    for test in failures[:MOST_LISTED]:
        lines.append([Span("  ✗ ", "bad"), Span(one_line(test, 200))])
        lines += paragraph(one_line(verdict.errors.get(test, ""), 300), "muted", "    ")
    lines += _more(len(failures) - MOST_LISTED)
    if verdict.flaky:
        lines.append([Span("  flaky ", "warn"), Span(one_line(first_few(verdict.flaky, 3), 400))])
    return lines + paragraph(failure_output(verdict), "muted", "  │ ")


def _proof_lines(report: GateReport) -> list[Line]:
    proof = proving_tests(report)
    if not proof:
        return []
    summary = count(len(proof), "test passes only with the change", "tests pass only with the change")
    tests = [[Span("  ✓ ", "good"), Span(one_line(test, 200))] for test in proof[:_MOST_PROOF]]
    return [[Span("proof ", "title"), Span(summary)], *tests, *_more(len(proof) - _MOST_PROOF)]


def changed_test_lines(test: WeakenedTest, width: int, most_rows: int | None = _MOST_ROWS) -> list[Line]:
    """Returns what happened to a test, with its old text beside the new, or above it if there is no room."""
    if test.accepted:
        return [[Span("accepted ", "muted"), Span(one_line(test.test, 200))]]
    label = Span(f"{kind_of(test)} ", "bad" if test.blocks else "warn")
    heading = [label, Span(one_line(test.test, 200)), Span(f" {one_line(test.how, 400)}", "muted")]
    old, new = source_lines(test.old), source_lines(test.new)
    column = max(map(len, [*old, *new, "before"]))
    fits = 2 * column + len("   │ ") <= width
    rows = _side_by_side(old, new, column) if fits and old and new else _one_above_the_other(old, new)
    return [heading, *rows[:most_rows], *_more(len(rows) - len(rows[:most_rows]))]


def acceptance_lines(report: GateReport, width: int) -> list[tuple[WeakenedTest | None, list[Line]]]:
    """Returns each thing that a person could accept, in full. None stands for the old failures."""
    changed = [(test, changed_test_lines(test, width, None)) for test in report.weakened if not test.accepted]
    old = [[Span(f"  {one_line(test, 200)}")] for verdict in report.checks for test in verdict.unaccepted]
    heading = [Span("known failures ", "warn"), Span("These failed before the change too.", "muted")]
    return [*changed, (None, [heading, *old])] if old else [*changed]


def source_lines(text: str) -> list[str]:
    return dedent(printable(text).expandtabs(4)).splitlines()


def _side_by_side(old: list[str], new: list[str], column: int) -> list[Line]:
    rows = [[Span(f"  {'before':<{column}} │ now", "muted")]]
    for before, now in aligned_lines(old, new):
        is_same = before == now
        was = Span(f"  {before or '':<{column}}", "muted" if is_same else "bad")
        rows.append([was, Span(" │ ", "muted"), Span(now or "", "muted" if is_same else "good")])
    return rows


def _one_above_the_other(old: list[str], new: list[str]) -> list[Line]:
    return [[Span(f"  {line[0]} {line[1:]}", _DIFF_TONES.get(line[0], "muted"))] for line in edit_diff(old, new)]


def edit_diff(old: list[str], new: list[str]) -> list[str]:
    """Returns the lines of a unified diff, without its headers."""
    return list(unified_diff(old, new, n=_CONTEXT_LINES, lineterm=""))[3:]


def _finding_lines(finding: Finding) -> list[Line]:
    label = Span(f"{finding.severity} ", "bad" if finding.severity == "blocking" else "warn")
    return [[label, Span(one_line(finding.where, 200), "title")], [Span(f"  {one_line(finding.text, 2000)}")]]


def _more(number: int) -> list[Line]:
    return [[Span(f"  and {number:,} more", "muted")]] if number > 0 else []
