"""All that the gate learns from one check. A pass beyond the first runs only if the change calls for it."""

from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

from msgspec import Struct

from forge_tui.base.errors import Pause
from forge_tui.base.threads import in_thread
from forge_tui.runs.evidence import CheckResult, CheckVerdict, WeakenedTest
from forge_tui.workspace.gate.bench import Bench, Purpose
from forge_tui.workspace.gate.change import holds_test_cases, is_code
from forge_tui.workspace.gate.comparison import RED, Comparison, load_faults
from forge_tui.workspace.gate.sources import short_name
from forge_tui.workspace.gate.tampering import reaches_outside, rig, rig_script
from forge_tui.workspace.gate.trees import Overlay
from forge_tui.workspace.gate.variants import starting_code, starting_rules
from forge_tui.workspace.gate.weakening import describe, lost_tests, propped_up
from forge_tui.workspace.runners.run import test_file

MOST_FILES = 500  # A longer list would not fit in a variable, and would save little.


class Findings(Struct):
    verdict: CheckVerdict
    has_report: bool = False
    weakened: list[WeakenedTest] = []
    proof: list[str] = []
    proof_by_import: list[str] = []
    doubts: list[str] = []  # Each keeps the result from being `verified`.


class Inquiry:
    def __init__(self, bench: Bench, comparison: Comparison, scope: Sequence[str], time_limit: float) -> None:
        """`scope` is the test files that were run; none means the whole check."""
        self._bench, self._comparison, self._scope, self._time_limit = bench, comparison, scope, time_limit
        self._change, self._check = comparison.change, comparison.check
        self._files = list(dict.fromkeys(map(test_file, comparison.tests)))  # In the order in which they ran.

    async def findings(self) -> Findings:
        comparison, now = self._comparison, self._comparison.now
        found = Findings(await in_thread(comparison.verdict), has_report=bool(now.tests))
        rules = await in_thread(starting_rules, self._change, self._check)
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
            await self._rig_tests(found.verdict)
        if not found.verdict.blocks and self._check.kind == "tests":
            await self._prove(found, weak)
        found.weakened = await in_thread(lambda: [describe(comparison, test, how, rules) for test, how in weak.items()])
        return found

    def _place_blame(self, verdict: CheckVerdict) -> None:
        """For a check that could not run. Only one that the change itself stopped is worth a repair."""
        before, outcome = self._comparison.before, verdict.outcome
        was_near_the_limit = outcome == "timed_out" and before.seconds > self._time_limit / 2
        if before.ran and outcome not in ("sandboxed", "refused") and not was_near_the_limit:
            verdict.blocks = True
            verdict.reason = f"It ran at the start and cannot run now. {verdict.reason}".strip()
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
        files = await self._reach(self._change.edits.keys(), set(map(test_file, failures)))
        again = await self._run({}, "retry", None if self._check.required else files)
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
        files = await self._reach(rules.keys() | change.source, mended | rules.keys()) if comparison.was else None
        if files is not None:
            files &= set(map(test_file, comparison.was))
            if not files:
                return {}
        restored = await self._run(rules, "starting tests", files)
        found = await in_thread(propped_up, comparison, restored, files or self._scope)
        # Where the edits do not account for a failure, it may be chance, or the other files that were left out.
        if any(test_file(test) not in change.edits for test in found) and self._check.kind == "tests":
            restored = await self._run(rules, "retry", None)
            confirmed = await in_thread(propped_up, comparison, restored, self._scope)
            found = {test: how for test, how in found.items() if test in confirmed}
        # A baseline that did not load, compile or end could not list its tests.
        is_incomplete = comparison.unloaded or not comparison.was
        unlisted = await in_thread(lost_tests, comparison, restored) if is_incomplete else {}
        return found | unlisted

    async def _rig_tests(self, verdict: CheckVerdict) -> None:
        change, comparison = self._change, self._comparison
        if self._check.kind != "tests" or not await in_thread(
            reaches_outside, change, change.source, by_exit_code=not comparison.tests
        ):
            return
        rigged, doomed = await in_thread(self._rigged)
        if not rigged:
            return
        files = set(rigged) if comparison.tests else None
        survivors = self._survivors(await self._run(rigged, "rigged tests", files), doomed)
        if survivors:  # Some tests swallow failures by design, and do so on the starting code as well.
            control = await self._run({**await in_thread(starting_code, change), **rigged}, "rigged tests", files)
            survivors -= self._survivors(control, doomed)
        if survivors:
            verdict.blocks, verdict.outcome, verdict.new_failures = True, "failed", sorted(survivors)
            verdict.reason = "These pass even when rigged to fail, so the changed code interferes with the test runner."

    def _rigged(self) -> tuple[dict[str, str], set[str]]:
        """The rigged files, and the tests that must now fail."""
        change, tests = self._change, self._comparison.tests
        if not tests:
            told = f"{self._check.command}\n{self._comparison.before.output}"
            named = [
                path
                for path in change.trees.paths(change.tree)
                if path.endswith(".py") and PurePosixPath(path).name in told
            ]
            scripts = {path: rig_script(change.new(path)) for path in named if path not in change.source}
            return {path: text for path, text in scripts.items() if text != change.new(path)}, {self._check.name}
        rigs = {path: rig(path, change.new(path)) for path in self._files if path}
        doomed = {test for test in tests if short_name(test) in rigs.get(test_file(test), ("", set()))[1]}
        return {path: text for path, (text, names) in rigs.items() if names}, doomed

    def _survivors(self, result: CheckResult, doomed: set[str]) -> set[str]:
        if not self._comparison.tests:
            return doomed if result.outcome == "passed" else set()
        return {test for test in doomed if (result.tests or {}).get(test) == "passed"}

    async def _prove(self, found: Findings, weak: Collection[str]) -> None:
        comparison, change = self._comparison, self._change
        touched = change.tests | change.inline
        if not change.edits:
            return
        if not comparison.tests:
            was_red = comparison.before.outcome == "failed" and not weak
            if comparison.now.outcome == "passed" and not was_red and touched and change.source:
                was_red = (
                    await self._run(await in_thread(starting_code, change), "starting code", None)
                ).outcome == "failed"
            found.proof = [self._check.name] * (
                was_red and comparison.now.outcome == "passed" and not found.verdict.flaky
            )
            return
        earlier = {
            comparison.successors.get(test, test): status for test, status in comparison.was.items() if test not in weak
        }
        unloaded = set(map(test_file, comparison.unloaded))
        if comparison.before.outcome == "failed" and not comparison.was:
            unloaded = set(self._files)
        files = (
            touched & set(self._files) if all(map(holds_test_cases, change.tests)) and "" not in self._files else None
        )
        if touched and change.source and files != set():
            on_old = await self._run(await in_thread(starting_code, change), "starting code", files)
            earlier |= on_old.tests or {}
            unloaded |= set(map(test_file, load_faults(on_old)))
            if on_old.outcome == "failed" and not on_old.tests:  # It did not compile.
                unloaded |= files or set(self._files)
        for test, status in comparison.tests.items():
            if status == "passed" and test not in found.verdict.flaky:
                if earlier.get(test) in RED:
                    found.proof.append(test)
                elif test not in earlier and test_file(test) in unloaded:
                    found.proof_by_import.append(test)

    async def _reach(self, paths: Collection[str], also: set[str]) -> set[str] | None:
        """The test files that changes to `paths` can bear on, and `also`. None if that may be any of them."""
        change = self._change
        tests = change.tests & set(paths)
        is_local = all(map(holds_test_cases, tests)) and not change.settings & set(paths)
        if (
            not is_local
            or not self._files
            or "" in also
            or "" in self._files
            or await in_thread(reaches_outside, change, tests)
        ):
            return None
        return also | await in_thread(change.test_files_using, paths)

    async def _run(self, overlay: Overlay, purpose: Purpose, files: Collection[str] | None) -> CheckResult:
        tree = await in_thread(self._change.trees.overlay, self._change.tree, overlay)
        known = dict.fromkeys([*self._files, *map(test_file, self._comparison.was)])
        only = [path for path in known if path in (files or ()) and overlay.get(path, "") is not None]
        return await self._bench.result(
            self._check, tree, purpose, only if 0 < len(only) <= MOST_FILES else self._scope
        )
