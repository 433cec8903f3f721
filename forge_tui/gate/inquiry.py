"""All that the gate learns from one check. A pass beyond the first runs only if the change calls for it."""

import re
from collections.abc import Collection

from msgspec import Struct

from forge_tui.base.errors import Pause
from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.runners.reports.model import RED
from forge_tui.ecosystems.runners.run import test_file
from forge_tui.gate.change import is_code
from forge_tui.gate.passes import Passes
from forge_tui.gate.proof import find_proof, trying_nothing
from forge_tui.gate.release import ONLY_UNRELEASED, failing_once_released
from forge_tui.gate.rigging import unfailing_tests
from forge_tui.gate.trees import Overlay
from forge_tui.gate.variants import starting_rules
from forge_tui.gate.weakening import describe, lost_tests, propped_up
from forge_tui.journal.evidence import CheckVerdict, WeakenedTest

_SHORT_OF_COVERAGE = re.compile(r"(?i)coverage.*(?:threshold|not reached|fail-under)|threshold.*not met")


class Findings(Struct):
    verdict: CheckVerdict
    has_report: bool = False
    weakened: list[WeakenedTest] = []
    proof: list[str] = []
    proof_by_import: list[str] = []
    doubts: list[str] = []  # Each keeps the result from being `verified`.
    no_proof: dict[str, str] = {}  # Tests that would be proof, each with why it is not.
    never_ran: list[str] = []  # New tests that are skipped.


class Inquiry:
    def __init__(self, passes: Passes, time_limit: float) -> None:
        self._passes, self._time_limit = passes, time_limit
        self._comparison, self._scope = passes.comparison, passes.scope
        self._change, self._check = passes.comparison.change, passes.comparison.check

    async def findings(self) -> Findings:
        comparison, now = self._comparison, self._comparison.now
        found = Findings(await in_thread(comparison.verdict), has_report=bool(now.tests))
        rules = await in_thread(starting_rules, self._change, self._check, has_report=bool(comparison.was))
        if self._check.kind == "tests" and (code := list(filter(is_code, now.rewrote))) and not found.verdict.blocks:
            found.doubts.append(
                f"`{self._check.command}` rewrites {code[0]}, so it did not test the files as they stand."
            )
        if not now.ran and not (now.outcome == "no_tests" and comparison.was):
            self._place_blame(found.verdict)
            return found
        if comparison.was and not comparison.tests and not (rules and now.outcome != "failed"):
            found.verdict.blocks = True
            found.verdict.output = now.output
            found.verdict.reason = "It reported on its tests at the start and reports none now, so they are lost."
            return found
        await self._retry(found.verdict)
        weak = await in_thread(lost_tests, comparison, comparison.before)
        if found.verdict.blocks:
            # A file that fails to load takes its tests with it. That is one fault, not many.
            weak = {test: how for test, how in weak.items() if how != "is no longer reached"}
        else:
            weak = await self._under_starting_rules(rules) | weak
            if self._check.kind == "tests":
                weak = await self._test_the_pass(found, weak) | weak
        found.weakened = await in_thread(lambda: [describe(comparison, test, how, rules) for test, how in weak.items()])
        return found

    async def _test_the_pass(self, found: Findings, weak: Collection[str]) -> dict[str, str]:
        """Finds the proof, and returns the tests that turn out to be weakened too."""
        verdict = found.verdict
        if unfailing := await unfailing_tests(self._passes):
            verdict.blocks, verdict.outcome, verdict.new_failures = True, "failed", unfailing
            verdict.reason = "These pass even when rigged to fail, so the changed code interferes with the test runner."
            return {}
        comparison = self._comparison
        proof, by_import = await find_proof(self._passes, weak)
        unreleased = dict.fromkeys(await failing_once_released(self._passes, proof + by_import), ONLY_UNRELEASED)
        hollow = dict.fromkeys(await in_thread(trying_nothing, comparison, by_import), "calls and compares nothing")
        found.no_proof = hollow | unreleased
        found.proof, found.proof_by_import = (
            [test for test in tests if test not in verdict.flaky and test not in found.no_proof]
            for tests in (proof, by_import)
        )
        was, edits = comparison.was_by_heir(), self._change.edits
        skipped = (test for test, status in comparison.tests.items() if status == "skipped")
        found.never_ran = [test for test in skipped if test not in was and test_file(test) in edits]
        # A test that the task wrote may well be about a debugging aid. One that it found failing is about the product.
        return {test: how for test, how in unreleased.items() if was.get(test) in RED or test_file(test) not in edits}

    def _place_blame(self, verdict: CheckVerdict) -> None:
        """For a check that could not run. Only one that the change itself stopped is worth a repair."""
        before, outcome = self._comparison.before, verdict.outcome
        was_near_the_limit = outcome == "timed_out" and before.seconds > self._time_limit / 2
        is_unmade = outcome in ("not_found", "no_tests") and "command not found" not in verdict.reason
        if before.ran and outcome not in ("sandboxed", "refused") and not was_near_the_limit:
            verdict.blocks = True
            verdict.reason = f"It ran at the start and cannot run now. {verdict.reason}".strip()
        elif self._check.origin == "plan" and is_unmade and not self._scope:
            verdict.blocks = verdict.unmade = True
        elif self._check.required and not self._scope:
            next_step = (
                "Raise `verification.command_timeout_ms` or make the check end by itself, then resume."
                if outcome == "timed_out"
                else "Make it runnable and resume, or start again with another --check."
            )
            raise Pause(
                "environment", f"The check `{self._check.command}` could not run. {verdict.reason}".strip(), next_step
            )

    async def _retry(self, verdict: CheckVerdict) -> None:
        """The failing files run again beside those that the change concerns, which may be what makes them fail."""
        failures = verdict.new_failures
        if self._check.kind != "tests" or not failures or (self._check.required and verdict.inherited):
            return
        if self._comparison.rewritten:
            return
        files = await self._passes.reach(self._change.edits.keys(), set(map(test_file, failures)))
        again = await self._passes.run({}, "retry", None if self._check.required else files)
        if again.tests:
            passing = {test for test, status in again.tests.items() if status == "passed"}
            passing |= {self._check.name} if again.outcome == "passed" else set()
        else:
            passing = {self._check.name} if again.outcome == "passed" and not self._comparison.tests else set()
        verdict.flaky = [test for test in failures if test in passing]
        verdict.new_failures = [test for test in failures if test not in passing]
        verdict.passed += len(set(verdict.flaky) & self._comparison.tests.keys())
        verdict.blocks = bool(verdict.new_failures) or (self._check.required and again.outcome != "passed")
        if not verdict.blocks and not verdict.inherited:
            verdict.outcome, verdict.exit_code, verdict.output = "passed", 0, ""
        self._comparison.tests = {
            test: "passed" if test in verdict.flaky else status for test, status in self._comparison.tests.items()
        }

    async def _under_starting_rules(self, rules: Overlay) -> dict[str, str]:
        comparison, change = self._comparison, self._change
        if not rules or comparison.before.outcome == "no_tests":
            return {}
        mended = {
            test_file(test)
            for test, status in comparison.was.items()
            if status in RED and comparison.status_now(test) not in RED
        }
        files = (
            await self._passes.reach(rules.keys() | change.source, mended | rules.keys()) if comparison.was else None
        )
        if files is not None:
            files &= set(map(test_file, comparison.was))
            if not files:
                return {}
        restored = await self._passes.run(rules, "starting tests", files)
        found = await in_thread(propped_up, comparison, restored, files or self._scope)
        # The starting tests cannot be expected to cover new code. The new ones must, with all else as it was.
        if restored.tests and self._check.name in found and _SHORT_OF_COVERAGE.search(restored.output):
            reported = set(map(test_file, [*restored.tests, *comparison.tests]))
            others = {path: old for path, old in rules.items() if path not in reported}
            if not others or (await self._passes.run(others, "starting tests", None)).outcome == "passed":
                del found[self._check.name]
        # Where the edits do not account for a failure, it may be chance, or the other files that were left out.
        if any(test_file(test) not in change.edits for test in found) and self._check.kind == "tests":
            restored = await self._passes.run(rules, "retry", None)
            confirmed = await in_thread(propped_up, comparison, restored, self._scope)
            found = {test: how for test, how in found.items() if test in confirmed}
        # A baseline that did not load, compile or end could not list its tests.
        is_incomplete = comparison.unloaded or not comparison.was
        unlisted = await in_thread(lost_tests, comparison, restored) if is_incomplete else {}
        return found | unlisted
