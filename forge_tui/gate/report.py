"""Adding up what the checks found."""

from collections.abc import Iterator, Mapping, Sequence

from forge_tui.base.text import count, first_few
from forge_tui.gate.change import Change
from forge_tui.gate.inquiry import Findings
from forge_tui.gate.secrets import audit_secrets
from forge_tui.gate.tampering import plain_tampering
from forge_tui.gate.weakening import changed_parts, reason_for, weakened
from forge_tui.journal.evidence import CheckVerdict, GateReport, Verification
from forge_tui.journal.state import TaskState

_RAN = ("passed", "failed")
_MOST_NAMED = 3


def add_up(
    tree: str,
    change: Change,
    findings: Sequence[Findings],
    doubts: Sequence[str],
    reasons: Mapping[str, str],
    task: TaskState,
) -> GateReport:
    """Blocks. Each of `doubts` is a sentence that keeps the result from being `verified`."""
    report = GateReport(tree, "failed", [found.verdict for found in findings], code_tree=change.tree)
    suites = [found for found in findings if found.verdict.check.kind == "tests" and found.verdict.outcome in _RAN]
    report.weakened = list({test.fingerprint: test for found in findings for test in found.weakened}.values())
    if suites:
        tampered = plain_tampering(
            change, task.place.folder, by_exit_code=not all(found.has_report for found in suites)
        )
        report.weakened += [weakened(path, how, path, *changed_parts(change, [path])) for path, how in tampered.items()]
    for test in report.weakened:
        test.reason = reason_for(test, reasons, change.settings | change.tests)
        test.accepted = test.fingerprint in task.accepted
    report.proof = list(dict.fromkeys(test for found in findings for test in found.proof))
    report.proof_by_import = list(dict.fromkeys(test for found in findings for test in found.proof_by_import))
    report.doubts = [*doubts, *(doubt for found in findings for doubt in found.doubts), *_shortfalls(report, suites)]
    report.checks.append(audit_secrets(change))
    report.verification = _level(report)
    if suites and report.verification != "failed":
        report.notes += _limits_of_the_proof(report, suites)
    return report


def _limits_of_the_proof(report: GateReport, suites: Sequence[Findings]) -> Iterator[str]:
    """What the level alone would let a reader assume."""
    has_proof = report.proof or report.proof_by_import
    no_proof = [f"{test} is no proof: it {why}." for found in suites for test, why in found.no_proof.items()]
    yield from no_proof[:_MOST_NAMED]
    if not has_proof and not no_proof:
        yield "No test depends on this change: none fails without it."
    if has_proof and (failing := _inherited(suites)):
        yield f"The task did not fix what already failed: {first_few(failing, _MOST_NAMED)}."
    if skipped := [test for found in suites for test in found.never_ran]:
        yield f"New, but skipped or expected to fail: {first_few(skipped, _MOST_NAMED)}."


def _inherited(suites: Sequence[Findings]) -> list[str]:
    return [test for found in suites if not found.verdict.check.required for test in found.verdict.inherited]


def _shortfalls(report: GateReport, suites: Sequence[Findings]) -> list[str]:
    notes = [_could_not_run(verdict) for verdict in report.checks if verdict.outcome not in _RAN and not verdict.blocks]
    if not any(found.verdict.passed or found.verdict.outcome == "failed" or not found.has_report for found in suites):
        notes.append("No tests ran.")
    if report.awaiting:
        notes.append(f"Waiting for a person to accept {count(len(report.awaiting), 'changed test')}.")
    if (inherited := len(_inherited(suites))) and not report.proof and not report.proof_by_import:
        notes.append(
            f"{count(inherited, 'test')} failed both before and after the task, and none went from red to green."
        )
    return notes


def _could_not_run(verdict: CheckVerdict) -> str:
    return f"`{verdict.check.command}` could not run. {verdict.reason}".strip()


def _level(report: GateReport) -> Verification:
    if any(verdict.blocks for verdict in report.checks) or any(not (t.reason or t.accepted) for t in report.weakened):
        return "failed"
    if not any(verdict.outcome in _RAN for verdict in report.checks if verdict.check.command):
        return "unverified"
    return "partially_verified" if report.doubts else "verified"
