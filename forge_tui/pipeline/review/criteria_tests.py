"""Listing a plan's criteria, each with the test that checks it."""

import re
from difflib import get_close_matches

from msgspec import structs

from forge_tui.ecosystems.syntax import split_case, test_name
from forge_tui.journal.evidence import CriterionTest, GateReport
from forge_tui.pipeline.task import TaskRunner

_LEAST_LIKENESS = 0.7


def with_criteria(runner: TaskRunner, report: GateReport) -> GateReport:
    """Returns the report with the criteria. The executor names a test, which counts only if the gate saw it pass."""
    criteria = list(dict.fromkeys(truth for step in runner.assignment.plan for truth in step.must_haves.truths))
    if not criteria or not runner.strategy.ships:
        return report
    passed = runner.workspace.gate.passed_tests()
    tests: dict[str, str] = {}
    for claim in runner.result.criteria:
        # A claim may shorten a criterion. One changed word, such as a number, can make it another.
        meant = [criterion for criterion in criteria if _words(claim.criterion) <= _words(criterion)]
        for criterion in get_close_matches(claim.criterion, meant, 1, _LEAST_LIKENESS):
            tests[criterion] = passed_test_named(claim.test, passed) or tests.get(criterion, "")
    return structs.replace(report, criteria=[CriterionTest(text, tests.get(text, "")) for text in criteria])


def passed_test_named(name: str, passed: list[str]) -> str:
    """Returns the one test that has this id, or this name in the file or group that is given with it."""
    functions = list(dict.fromkeys(split_case(test)[0] for test in passed))
    if name in functions or name in passed:
        return name
    file = name.partition("::")[0] if "::" in name else ""
    found = [test for test in functions if test_name(test) == test_name(name) and test.startswith(file)]
    if len(found) > 1:
        found = [test for test in found if _words(name) <= _words(test)]
    return found[0] if len(found) == 1 else ""


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))
