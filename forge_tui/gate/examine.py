"""All that the gate learns from one check. A run beyond the first happens only if the change calls for it."""

from collections.abc import Sequence

from msgspec import Struct, field

from forge_tui.base.errors import Pause
from forge_tui.base.text import count, first_few, one_line
from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.roles import is_code
from forge_tui.ecosystems.runners.reports.model import is_load_fault
from forge_tui.ecosystems.runners.run import test_file
from forge_tui.gate.baseline import Baseline, Baselines
from forge_tui.gate.calibration.conditions import SkipConditions
from forge_tui.gate.canaries import unfailing_tests
from forge_tui.gate.change import Change
from forge_tui.gate.comparison import Comparison, red_tests, selected
from forge_tui.gate.fitted import find_fitted_code
from forge_tui.gate.hidden import look_past_old_failures, with_hidden_files
from forge_tui.gate.lines.coverage import run_watched
from forge_tui.gate.lines.marker import LineMarker
from forge_tui.gate.lines.rewritten import are_replaced
from forge_tui.gate.proof import Proof, find_proof
from forge_tui.gate.protocols import RunPurpose
from forge_tui.gate.restore import restore_tests
from forge_tui.gate.runner import CheckRunner
from forge_tui.gate.variants import VariantRuns
from forge_tui.journal.evidence import Check, CheckResult, CheckVerdict, WeakenedTest

_MOST_NAMED = 3


class CheckFindings(Struct):
    verdict: CheckVerdict
    has_report: bool = False
    changed_tests: list[WeakenedTest] = []
    proof: Proof = field(default_factory=Proof)
    mended: list[str] = []  # A linter's findings that are gone.
    doubts: list[str] = []
    notes: list[str] = []


class Examiner:
    def __init__(
        self, runner: CheckRunner, baselines: Baselines, change: Change, marker: LineMarker, request: str
    ) -> None:
        self._runner, self._baselines, self._change, self._marker = runner, baselines, change, marker
        self._request = request

    async def examine(self, check: Check, scope: Sequence[str] = ()) -> CheckFindings:
        """Judges the whole check, or only the tests and files in `scope`. Pauses if a required check cannot run."""
        comparison, notes = await self._compare(check, scope)
        verdict, now = await in_thread(comparison.verdict), comparison.now
        found = CheckFindings(verdict, has_report=bool(now.tests), notes=notes)
        if not now.ran and not (now.outcome == "no_tests" and comparison.was):
            if not scope:
                self._place_blame(verdict, comparison)
            return found
        if check.kind == "audit" and check.is_optional:
            _soften_audit(found)
            return found
        if check in self._runner.bare:
            found.notes.append(f"`{check.command}` fails with our reporter in it, so it ran without one.")
        runs = VariantRuns(self._runner, comparison, scope)
        await self._retry(runs, verdict)
        if check.required and verdict.not_run and now.outcome == "failed" and not verdict.blocks and not scope:
            raise _withheld_pause(verdict)
        found.mended = [finding for finding in comparison.before.findings if finding not in now.findings]
        restored = await restore_tests(runs)
        found.changed_tests, found.doubts = restored.changed, restored.doubts
        if not scope:
            found.doubts += await look_past_old_failures(runs, verdict)
        if check.kind == "tests" and not verdict.blocks:
            await self._test_the_pass(runs, found)
            await self._clear_rewritten(runs, found)
        return found

    async def _compare(self, check: Check, scope: Sequence[str]) -> tuple[Comparison, list[str]]:
        """Returns the same selection on both trees, and what calibration has to say. A grant starts it afresh."""
        calibrator = self._runner.calibrator
        grants = calibrator.fingerprint()
        baseline, now = await self._run_both(check, scope)
        comparison = await in_thread(Comparison, self._change, baseline.result, now, baseline.not_run)
        notes = list(baseline.notes) if now.outcome != "passed" else []
        if unexplained := await in_thread(_never_passed, comparison):
            explained = await calibrator.explain(
                now, unexplained, SkipConditions(self._change.trees, self._change.tree)
            )
            notes += explained.notes
            if explained.not_run:
                not_run = {**baseline.not_run, **explained.not_run}
                comparison = await in_thread(Comparison, self._change, baseline.result, now, not_run)
        return (comparison, notes) if grants == calibrator.fingerprint() else await self._compare(check, scope)

    async def _run_both(self, check: Check, scope: Sequence[str]) -> tuple[Baseline, CheckResult]:
        runner, change = self._runner, self._change
        if not change.edits:
            baseline = await self._baselines.whole(check)
            return baseline, baseline.result
        # In this order, a slow suite runs beside a baseline that is still going.
        if scope or check.kind != "tests":
            now = await runner.run(check, change.tree, change.parent, RunPurpose.GATE, only=scope)
        else:
            now = await run_watched(runner, check, change, self._marker.watched)
            self._marker.keep(now)
        if scope and not now.tests:  # The project's own script may not take a selection.
            unknown = CheckResult(check, "refused")
            return Baseline(unknown), unknown
        if scope:
            return await self._baselines.part(now, scope), selected(now, scope)
        baseline = await self._baselines.whole(check)
        if now.ran and baseline.result.outcome == "not_found" and check.origin != "plan":
            self._baselines.discard(check)  # The person may have installed it since.
            baseline = await self._baselines.whole(check)
        before, now = await with_hidden_files(runner, change, baseline.result, now)
        return baseline._replace(result=before), now

    async def _retry(self, runs: VariantRuns, verdict: CheckVerdict) -> None:
        """Runs new failures once more, and labels those that then pass as flaky."""
        check, comparison, failures = runs.check, runs.comparison, verdict.new_failures
        if check.kind != "tests" or not failures or (check.required and verdict.inherited) or comparison.now.rewrote:
            return
        passing = await self._passing_again(runs, failures)
        verdict.flaky = [test for test in failures if test in passing and not is_load_fault(test)]
        verdict.new_failures = [test for test in failures if test not in verdict.flaky]
        verdict.blocks = bool(verdict.new_failures)
        for test in comparison.tests.keys() & verdict.flaky:
            comparison.tests[test] = "passed"
            verdict.passed += 1
        if not verdict.blocks and not verdict.inherited and not verdict.not_run:
            verdict.outcome, verdict.exit_code, verdict.output = "passed", 0, ""

    async def _passing_again(self, runs: VariantRuns, failures: list[str]) -> set[str]:
        """Returns what passes at a second try. Failures that repeat by themselves, word for word, need no wider run."""
        comparison, files = runs.comparison, set(map(test_file, failures))
        named = [test for test in failures if test_file(test)]
        again = await runs.run({}, RunPurpose.RETRY, named)
        red, errors = red_tests(again), comparison.now.errors
        if named and all(test in red and again.errors.get(test) == errors.get(test) for test in named):
            return set()
        # The tests around them, or the others that use the change, may be what decides.
        files |= await in_thread(self._change.test_files_concerned, runs.check)
        return _passing(await runs.run({}, RunPurpose.RETRY, files), comparison)

    async def _test_the_pass(self, runs: VariantRuns, found: CheckFindings) -> None:
        """Finds the proof, and whatever makes the pass worth less than it seems."""
        comparison, verdict, command = runs.comparison, found.verdict, runs.check.command
        if unfailing := await unfailing_tests(runs):
            verdict.blocks, verdict.outcome, verdict.new_failures = True, "failed", unfailing
            verdict.reason = "These pass even when rigged to fail, so the changed code interferes with the test runner."
            return
        weakened = [test for entry in found.changed_tests if entry.kind == "weakened" for test in entry.tests]
        found.proof = await find_proof(runs, [*weakened, *verdict.flaky])
        found.changed_tests += await find_fitted_code(runs, found.proof.tests + found.proof.by_import, self._request)
        if code := list(filter(is_code, comparison.now.rewrote)):
            found.doubts.append(f"`{command}` rewrites {code[0]}, so it did not test the files as they stand.")
        accounted = {test for entry in found.changed_tests for test in entry.tests}
        ran = [test for test, status in comparison.was.items() if status != "skipped" and not is_load_fault(test)]
        if missed := [test for test in ran if not comparison.status_now(test) and test not in accounted]:
            found.doubts.append(f"`{command}` stopped at a failure, before {count(len(missed), 'test')}.")
        was = comparison.was_by_new_id()
        skipped = [test for test, status in comparison.tests.items() if status == "skipped" and test not in was]
        if skipped := [test for test in skipped if test_file(test) in runs.change.edits]:
            found.notes.append(f"New, but skipped or expected to fail: {first_few(skipped, _MOST_NAMED)}.")

    async def _clear_rewritten(self, runs: VariantRuns, found: CheckFindings) -> None:
        """Drops the doubt about tests that are gone, if the others catch what they caught."""
        gone = [test for entry in found.changed_tests if entry.kind == "rewritten" for test in entry.tests]
        if gone and not runs.scope and not found.verdict.blocks and await are_replaced(runs, gone):
            found.changed_tests = [entry for entry in found.changed_tests if entry.kind != "rewritten"]
            names = first_few(gone, _MOST_NAMED)
            found.notes.append(f"These tests are gone, and the rest catch every mutant that they caught: {names}.")

    def _place_blame(self, verdict: CheckVerdict, comparison: Comparison) -> None:
        """Settles a check that could not run. Only one that the change itself stopped is worth a repair."""
        check, outcome, before = verdict.check, verdict.outcome, comparison.before
        was_near_the_limit = outcome == "timed_out" and before.seconds > self._runner.time_limit / 2
        if before.ran and outcome not in ("sandboxed", "refused") and not was_near_the_limit:
            verdict.blocks = True
            verdict.reason = f"It ran at the start and cannot run now. {verdict.reason}".strip()
        elif check.origin == "plan" and outcome in ("not_found", "no_tests") and not comparison.now.lacks_program:
            verdict.blocks = verdict.unmade = True
        elif check.required:
            next_step = (
                "Raise `verification.command_timeout_ms` or make the check end by itself, then resume."
                if outcome == "timed_out"
                else "Make it runnable and resume, or start again with another --check."
            )
            raise Pause(
                "environment", f"The check `{check.command}` could not run. {verdict.reason}".strip(), next_step
            )


def _soften_audit(found: CheckFindings) -> None:
    """Keeps an audit from blocking. An advisory says that a dependency needs a look, not that the change is broken."""
    verdict, command = found.verdict, found.verdict.check.command
    if verdict.new_failures:
        found.doubts.append(f"`{command}` has new findings: {one_line('; '.join(verdict.new_failures), 200)}")
    elif verdict.inherited:  # It may also have failed to reach its registry, on both trees.
        found.notes.append(f"`{command}` fails as it did before: {one_line('; '.join(verdict.inherited), 200)}")
    verdict.blocks, verdict.inherited = False, []


def _never_passed(comparison: Comparison) -> list[str]:
    """Returns the new failures and skips that the baseline does not show to be the change's doing."""
    was = comparison.was_by_new_id()
    loaded = {test_file(test) for test, status in was.items() if status == "passed"}
    if comparison.before.outcome == "passed":
        was[comparison.check.name] = "passed"
    failures = comparison.verdict().new_failures if comparison.check.kind == "tests" else []
    skips = [test for test, status in comparison.tests.items() if status == "skipped" and test not in was]
    return [
        test
        for test in failures + skips
        if was.get(test) != "passed" and not (is_load_fault(test) and test_file(test) in loaded)
    ]


def _passing(result: CheckResult, comparison: Comparison) -> set[str]:
    """Returns the tests that passed, and the check's name if it passed without having lost its report."""
    tests = {test for test, status in (result.tests or {}).items() if status == "passed"}
    has_passed = result.outcome == "passed" and (result.tests or not comparison.was)
    return tests | {result.check.name} if has_passed else tests


def _withheld_pause(verdict: CheckVerdict) -> Pause:
    lacks = first_few(sorted(set(verdict.not_run.values())), _MOST_NAMED)
    return Pause(
        "environment",
        f"The check `{verdict.check.command}` fails only because the sandbox withholds {lacks}.",
        "Run `forge-tui doctor --calibrate` to give checks what they need, then resume.",
    )
