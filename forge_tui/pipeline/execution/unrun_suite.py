"""Doubting a result for which only a plan's own commands ran, in a project that has other tests."""

import re

from forge_tui.base.text import count, first_few
from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.roles import Role, classify, is_code
from forge_tui.ecosystems.runners.run import test_file
from forge_tui.journal.evidence import GateReport
from forge_tui.pipeline.task import TaskRunner

_MOST_NAMED = 3
_NAMED_AS_A_TEST = re.compile(r"(?:^|/)test(?![-_.]?(?i:help|util|support|setup))[^/]*$")


async def with_unrun_suite_doubt(runner: TaskRunner, report: GateReport) -> GateReport:
    """Returns the report in doubt if no suite was found, and the plan's commands leave test files out."""
    checks = [check for check in runner.task.checks if check.kind == "tests"]
    if not runner.strategy.ships or {check.origin for check in checks} != {"plan"} or report.verification == "failed":
        return report
    passed = set(map(test_file, runner.workspace.gate.passed_tests()))
    commands = " ".join(check.command for check in checks)
    paths = await in_thread(runner.workspace.repo.git.paths_in, report.tree)
    tests = (path for path in paths if _may_hold_tests(path))
    unrun = [path for path in tests if path not in passed and path not in commands]
    if not unrun:
        return report
    return report.in_doubt(
        f"No suite was found, so only the plan's commands ran, and {count(len(unrun), 'test file')} did not: "
        f"{first_few(unrun, _MOST_NAMED)}. Name the suite with --check."
    )


def _may_hold_tests(path: str) -> bool:
    """A suite that was not found is often one with unusual names, whose files are taken for a test's helpers."""
    role = classify(path)
    return role is Role.TEST or (role is Role.TEST_SUPPORT and is_code(path) and bool(_NAMED_AS_A_TEST.search(path)))
