"""Finds what an old failure has kept from running. Accepting that failure as known must not excuse the rest."""

from forge_tui.base.text import count, first_few
from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.runners.reports.model import RED, is_load_fault
from forge_tui.ecosystems.runners.run import goes_on_after_tests, names_selecting_runner, starts_a_script, test_file
from forge_tui.gate.change import Change
from forge_tui.gate.comparison import red_tests
from forge_tui.gate.protocols import RunPurpose
from forge_tui.gate.runner import CheckRunner
from forge_tui.gate.unreported import test_files_of, unreported_tests
from forge_tui.gate.variants import VariantRuns, completed
from forge_tui.journal.evidence import CheckResult, CheckVerdict

_MOST_NAMED = 3


async def with_hidden_files(
    runner: CheckRunner, change: Change, before: CheckResult, now: CheckResult
) -> tuple[CheckResult, CheckResult]:
    """Returns both results, each with the test files that an old failure kept from running on its tree."""
    files = set(map(test_file, before.tests or ()))
    if red_tests(now) and red_tests(now) <= red_tests(before):
        files |= await in_thread(_files_a_failure_may_hide, runner, change, now)
    now = await completed(runner, now, change.tree, change.parent, RunPurpose.GATE, files)
    files = set(map(test_file, now.tests or ()))
    return await completed(runner, before, change.base, change.parent, RunPurpose.BASELINE, files), now


def _files_a_failure_may_hide(runner: CheckRunner, change: Change, now: CheckResult) -> set[str]:
    """Returns the test files that a run did not report, or if they are too many, those that the change concerns."""
    missed = test_files_of(now.check, change.trees, change.tree) - set(map(test_file, now.tests or ()))
    return missed if runner.can_select(now.check, sorted(missed)) else change.test_files_concerned(now.check)


async def look_past_old_failures(runs: VariantRuns, verdict: CheckVerdict) -> list[str]:
    """Returns doubts about what did not run. A later step of the command that fails goes into `verdict`."""
    check, now = runs.check, runs.comparison.now
    passed = [test for test, status in (now.tests or {}).items() if status == "passed"]
    if verdict.blocks or not (verdict.inherited and red_tests(now) and passed):
        return []
    can_select = runs.runner.can_select(check, passed[:1]) and bool(test_file(passed[0]))
    is_chain = goes_on_after_tests(check.command) or (starts_a_script(check.command) and not can_select)
    if can_select and (is_chain or not names_selecting_runner(check.command)):
        rest = await _run_later_steps(runs, verdict, passed)
        if not rest.ran:
            return [f"An old failure ends `{check.command}` early, and the rest could not run. {rest.reason}".strip()]
        can_select = not red_tests(rest)
    if is_chain and not can_select:
        return [f"An old failure may have ended `{check.command}` early. Give each of its steps as a check."]
    if hidden := await in_thread(_hidden_tests, runs, has_run_other_files=can_select):
        tests = f"{count(len(hidden), 'test')} did not run"
        return [f"{tests}, since `{check.command}` may stop at a failure: {first_few(hidden, _MOST_NAMED)}."]
    return []


async def _run_later_steps(runs: VariantRuns, verdict: CheckVerdict, passed: list[str]) -> CheckResult:
    """Runs the command on one test that passes, so that it gets past its tests."""
    runner, change, check = runs.runner, runs.change, runs.check
    troubled = set(map(test_file, red_tests(runs.comparison.now)))
    only = [min(passed, key=lambda test: (test_file(test) in troubled, runs.comparison.was.get(test) != "passed"))]
    rest = await runner.run(check, change.tree, change.parent, RunPurpose.LATER_STEPS, only=only)
    if rest.outcome == "failed" and not red_tests(rest):
        before = await runner.run(check, change.base, change.parent, RunPurpose.BASELINE, only=only)
        if before.outcome == "passed":
            verdict.blocks, verdict.new_failures, verdict.output = True, [check.name], rest.output
            verdict.reason = "A step after its tests fails."
        else:
            verdict.inherited.append(check.name)
    return rest


def _hidden_tests(runs: VariantRuns, *, has_run_other_files: bool) -> list[str]:
    """Returns the tests that may lie behind a failure which is the last that its file reported."""
    change, now = runs.change, runs.comparison.now
    last = {test_file(test): test for test, status in (now.tests or {}).items() if status != "skipped"}
    endings = {path: test for path, test in last.items() if (now.tests or {})[test] in RED and not is_load_fault(test)}
    if not endings:
        return []
    files = test_files_of(runs.check, change.trees, change.tree)
    if "" not in endings:
        suffixes = {path.rpartition(".")[2] for path in last}
        others = {path for path in files - set(map(test_file, now.tests or ())) if path.rpartition(".")[2] in suffixes}
        files = endings.keys() | (set() if has_run_other_files else others)
    return unreported_tests(now, change.trees, change.tree, files)
