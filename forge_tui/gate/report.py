"""Adding up what the checks found."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase

from msgspec import Struct

from forge_tui.base.text import count, first_few, one_line, printable
from forge_tui.gate.change import Change
from forge_tui.gate.changed_tests import reason_for
from forge_tui.gate.examine import CheckFindings
from forge_tui.gate.fitted import find_order_dependence
from forge_tui.gate.secrets import SECRETS, audit_secrets
from forge_tui.gate.suspicions import find_suspicions
from forge_tui.journal.evidence import CheckVerdict, GateReport, Verification, WeakenedTest

_MOST_NAMED = 3
# What a package manager or make adds below a script's own last words.
_WRAPPER = re.compile(r"^\s*(ELIFECYCLE|ERR_PNPM_\w+|npm (error|ERR!)|error Command failed|info Visit|make\S*: \*\*\*)")


class Rulings(Struct, frozen=True):
    """What people and executors have said about a change."""

    reasons: Mapping[str, str] = {}  # The executor's for changing tests, by test or file.
    needs_reasons: bool = True  # Without an executor, a changed expectation is a doubt though it has no reason.
    accepted: Collection[str] = ()  # The fingerprints of changed tests and suspicions that were cleared.
    known_failures: Collection[str] = ()  # Test ids, patterns with `*`, or a check's name for all its old failures.
    dropped: Collection[str] = ()  # The names of checks that are not to run.
    request: str = ""  # What was asked for. A value in it is no sign that the code fits only the tests.


def add_up(
    tree: str, change: Change, findings: Sequence[CheckFindings], doubts: Sequence[str], rulings: Rulings
) -> GateReport:
    """Returns the report on `tree`. Each of `doubts` keeps it from being `verified`. Blocks."""
    report = GateReport(tree, "failed", [found.verdict for found in findings], code_tree=change.tree, lines={})
    report.dropped = sorted(rulings.dropped)
    suites = [found for found in findings if found.verdict.check.kind == "tests" and found.verdict.ran]
    for verdict in report.checks:
        verdict.known = known_among(verdict, rulings.known_failures)
    report.weakened = _changed_tests(change, findings, suites, rulings)
    report.proof = list(dict.fromkeys(test for found in findings for test in found.proof.tests))
    report.proof_by_import = list(dict.fromkeys(test for found in findings for test in found.proof.by_import))
    report.doubts = [*_doubts(report, suites), *doubts, *(doubt for found in findings for doubt in found.doubts)]
    report.notes = list(dict.fromkeys(note for found in findings for note in found.notes))
    report.notes += [_could_not_run(verdict) for verdict in report.checks if is_optional_and_absent(verdict)]
    report.notes += [f"The check {name} was dropped." for name in report.dropped]
    if SECRETS.name not in rulings.dropped:
        report.checks.append(audit_secrets(change))
    report.verification = _level(report)
    if suites and report.verification != "failed":
        report.notes[:0] = _limits_of_the_proof(report, suites)
    return report


def known_among(verdict: CheckVerdict, accepted: Collection[str]) -> list[str]:
    names = set(accepted)
    # The id of a case has brackets, so only `*` is special.
    patterns = [name.replace("[", "[[]").replace("?", "[?]") for name in names if "*" in name]
    return [
        test
        for test in verdict.acceptable
        if names & {test, verdict.check.name} or any(fnmatchcase(test, pattern) for pattern in patterns)
    ]


def _changed_tests(
    change: Change, findings: Sequence[CheckFindings], suites: Sequence[CheckFindings], rulings: Rulings
) -> list[WeakenedTest]:
    entries = list({entry.fingerprint: entry for found in findings for entry in found.changed_tests}.values())
    if any(found.verdict.ran for found in findings):
        by_exit_code = any(not found.has_report and found.proof.tests for found in suites)
        mended = [finding for found in findings for finding in found.mended]
        entries += find_suspicions(change, by_exit_code=by_exit_code, linted=mended)
        entries += find_order_dependence(change, [test for found in findings for test in found.proof.failing_alone])
    for entry in entries:
        entry.reason = reason_for(entry, rulings.reasons, change.settings | change.tests)
        entry.accepted = entry.fingerprint in rulings.accepted
        entry.needs_reason = entry.kind == "weakened" or (entry.kind == "expectation" and rulings.needs_reasons)
    return entries


def _doubts(report: GateReport, suites: Sequence[CheckFindings]) -> Iterator[str]:
    lacking: defaultdict[str, list[str]] = defaultdict(list)
    for verdict in report.checks:
        if verdict.check.name in verdict.not_run:
            yield f"`{verdict.check.command}` did not run: the sandbox withholds {verdict.not_run[verdict.check.name]}."
            continue
        if verdict.unfinished:
            yield f"The whole of `{verdict.check.command}` has not run on this tree."
        elif not verdict.ran and not verdict.blocks and not is_optional_and_absent(verdict):
            yield _could_not_run(verdict)
        for test, lack in verdict.not_run.items():
            lacking[lack].append(test)
    for lack, tests in lacking.items():
        yield f"{count(len(tests), 'test')} did not run: the sandbox withholds {lack}."
    if not report.is_provisional and not any(found.verdict.tests_run or not found.has_report for found in suites):
        yield "No tests ran."
    for verdict in report.checks:
        if verdict.inherited and verdict.has_no_pass and not verdict.check.required:
            yield _old_failures(verdict, verdict.inherited, "no test was seen to pass")
        elif old := verdict.unaccepted:
            yield _old_failures(verdict, old, "nobody has accepted that as known")
    if changed := [entry for entry in report.awaiting if entry.kind != "suspicion"]:
        yield f"Waiting for a person to accept {count(len(changed), 'changed test')}."
    yield from (f"{entry.path} {entry.how}." for entry in report.awaiting if entry.kind == "suspicion")


def _old_failures(verdict: CheckVerdict, old: list[str], trouble: str) -> str:
    """Returns the doubt about old failures. The names come last, because a summary cuts the sentence short."""
    ending = f"before the change too, and {trouble}"
    if old == [verdict.check.name]:
        last_line = last_words(verdict)
        return f"`{verdict.check.command}` failed {ending}." + (f" It ends with: {last_line}" if last_line else "")
    if verdict.check.kind != "tests":
        return f"`{verdict.check.command}` had {count(len(old), 'finding')} {ending}."
    return f"{count(len(old), 'test')} failed {ending}: {first_few(old, _MOST_NAMED)}."


def last_words(verdict: CheckVerdict) -> str:
    """Returns the last line that the check's own command printed."""
    said = [line for line in printable(verdict.output).splitlines() if line.strip() and not _WRAPPER.search(line)]
    return one_line("".join(said[-1:]), 200)


def is_optional_and_absent(verdict: CheckVerdict) -> bool:
    check = verdict.check
    is_absent = verdict.outcome == "not_found" or (check.kind == "audit" and not verdict.ran)
    return is_absent and check.is_optional and not verdict.blocks


def _could_not_run(verdict: CheckVerdict) -> str:
    return f"`{verdict.check.command}` could not run. {verdict.reason}".strip()


def _limits_of_the_proof(report: GateReport, suites: Sequence[CheckFindings]) -> list[str]:
    """Returns what the level alone would let a reader assume."""
    rejected = [f"{test} is no proof: it {why}." for found in suites for test, why in found.proof.rejected.items()]
    if rejected or report.proof or report.proof_by_import:
        return rejected[:_MOST_NAMED]
    if any(found.verdict.not_run for found in suites):  # One of those might.
        return []
    return ["No test depends on this change: none fails without it."]


def _level(report: GateReport) -> Verification:
    if any(verdict.blocks for verdict in report.checks) or any(entry.blocks for entry in report.weakened):
        return "failed"
    commands = [verdict for verdict in report.checks if verdict.check.command]
    if not any(verdict.ran and verdict.check.name not in verdict.not_run for verdict in commands):
        return "unverified"
    return "partially_verified" if report.doubts else "verified"
