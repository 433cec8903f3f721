"""Marking the lines of one change."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple

from forge_tui.base.threads import in_thread
from forge_tui.ecosystems.runners.run import test_file
from forge_tui.ecosystems.statements import Statement
from forge_tui.ecosystems.syntax import split_case
from forge_tui.gate.change import Change
from forge_tui.gate.lines.coverage import Reach, run_probed, watched_lines
from forge_tui.gate.lines.permission import marks_are_on, may_run_mutants
from forge_tui.gate.lines.source import Hunk, SourceFile, Variant, changed_source
from forge_tui.gate.lines.trials import Outcome, Trial, Trials, work_through
from forge_tui.gate.runner import CheckRunner
from forge_tui.journal.evidence import Check, CheckResult, CheckVerdict, GateReport, LineMark, LineMarks

NOT_ISOLATED = "Proving a line means breaking it, which is done only in a sandbox that reaches none of your servers."
OUT_OF_TIME = "The time for mutants ran out, so some lines were not broken."
_MOST_TESTS = 25  # For one mutant.
_MOST_ATTEMPTS = 3  # For one line, while its mutants are invalid.


class _Target(NamedTuple):
    """What one mutant is to settle: a line, or all the lines of a hunk."""

    file: SourceFile
    lines: list[int]
    subject: Statement | Hunk


class LineMarker:
    """`marks` can be read at any time, and the work can be stopped at any point. Making one blocks."""

    def __init__(self, runner: CheckRunner, change: Change, tree: str) -> None:
        self._runner, self._change, self.tree = runner, change, tree
        self.is_finished = False
        self.files = changed_source(change) if marks_are_on() else []
        self.watched = watched_lines(self.files, change.tests)  # By the gate's own run.
        self._lines = {file: file.executable_lines() for file in self.files}
        self.results: dict[Check, CheckResult] = {}  # The gate's own runs of whole suites.
        self._reaches: dict[Check, Reach] = {}
        self._trials: dict[tuple[str, int], tuple[Trial, Variant]] = {}
        self._nearest: dict[tuple[Check, str], list[str]] = {}
        self._note = ""

    def keep(self, result: CheckResult) -> None:
        """Takes the gate's run of a whole suite."""
        self.results[result.check] = result
        reach = self._reaches.setdefault(result.check, Reach())
        if self.watched and result.coverage and result.coverage.key == self.watched.key:
            reach.add(result.coverage)

    def marks(self, report: GateReport) -> LineMarks:
        """Returns what has been shown so far. Blocks."""
        # If a test needs the change and yet nothing of it was seen to run, the coverage is at fault.
        is_blind = bool(report.proof) and not any(reach.hits for reach in self._reaches.values())
        suites = [verdict for verdict in report.checks if verdict.check.kind == "tests"]
        is_whole = all(verdict.check in self.results and _ran_fully(verdict) for verdict in suites)
        complete = {path for reach in self._reaches.values() for path in reach.complete if is_whole and not is_blind}
        found = [
            self._mark(file.path, line, statement, is_complete=file.path in complete)
            for file, lines in self._lines.items()
            for line, statement in lines.items()
        ]
        return LineMarks(found, self._note)

    async def measure(self) -> None:
        """Takes the coverage that the gate's own run could not give."""
        for check, result in self.results.items():
            has_traced = self.watched and result.coverage and result.coverage.key == self.watched.key
            files = [file for file in self._files_of(check) if file.syntax and file.running_statements]
            files = [file for file in files if file.syntax and (file.syntax.needs_probes or not has_traced)]
            if files and result.tests:
                await self._measure(check, result, files)

    async def break_lines(self, report: GateReport) -> None:
        """Tries a mutant on each line that may have run, until the time is up."""
        targets = await in_thread(self._targets, report)
        if not targets or not any(result.tests for result in self.results.values()):
            return
        if not may_run_mutants(self._runner):
            self._note = NOT_ISOLATED
            return

        async def try_target(target: _Target) -> None:
            await self._try(target, report)

        seconds = sum(result.seconds for result in self.results.values())
        # A second checkout would have to build everything again.
        is_quick = all(target.file.syntax and not target.file.syntax.builds_slowly for target in targets)
        self._note = OUT_OF_TIME
        if await work_through(targets, try_target, seconds, side_by_side=is_quick and self._runner.is_isolated):
            self._note = ""
        self.is_finished = True

    def _mark(self, path: str, line: int, statement: Statement | None, *, is_complete: bool) -> LineMark:
        trial, variant = self._trials.get((path, line), (Trial(Outcome.INVALID), Variant(path, "", "")))
        if trial.outcome == Outcome.CAUGHT:
            return LineMark(path, line, "proved", trial.test, variant.description)
        if statement is None or statement.is_declaration:
            return LineMark(path, line, "unknown", "", variant.description)
        tests = [test for reach in self._reaches.values() for test in reach.tests_running(path, statement)]
        if tests:
            return LineMark(path, line, "run", next(filter(None, tests), ""), variant.description)
        return LineMark(path, line, "unrun" if is_complete else "unknown", "", variant.description)

    def _files_of(self, check: Check) -> list[SourceFile]:
        """Returns the files in a language that the check's tests are written in, or all if they name no files."""
        tests = set(map(test_file, self.results[check].tests or ())) - {""}
        return [file for file in self.files if not tests or any(file.shares_language(test) for test in tests)]

    async def _measure(self, check: Check, whole: CheckResult, files: Sequence[SourceFile]) -> None:
        """Runs the nearest tests, and the rest of the suite only if they leave a statement out."""
        change, reach = self._change, self._reaches[check]
        nearest = await in_thread(self._nearest_tests, check, [file.path for file in files])
        is_part = self._runner.can_select(check, nearest) and set(nearest) < set(map(test_file, whole.tests or ()))
        for only in [nearest, []] if is_part else [[]]:
            result = await run_probed(self._runner, check, change.tree, change.parent, files, only)
            passed = [test for test, status in (whole.tests or {}).items() if status == "passed"]
            is_same = not only and all((result.tests or {}).get(test) == "passed" for test in passed)
            probed = [file.path for file in files if file.syntax and file.syntax.needs_probes]
            if result.coverage:
                reach.add(result.coverage, probed, is_whole=is_same)
            if all(reach.tests_running(file.path, one) for file in files for one in file.running_statements):
                return

    def _nearest_tests(self, check: Check, paths: Sequence[str]) -> list[str]:
        reported = set(map(test_file, self.results[check].tests or ()))
        direct = self._change.test_files_using(paths, directly=True) | self._change.tests
        return sorted(direct & reported or self._change.test_files_using(paths) & reported)

    def _targets(self, report: GateReport) -> list[_Target]:
        """Returns them in turns from each file, so that every file is heard before the time is up."""
        unrun = {(mark.path, mark.line) for mark in self.marks(report).lines if mark.mark == "unrun"}
        by_file = [list(self._targets_in(file, lines, unrun)) for file, lines in self._lines.items()]
        return [target for turn in zip_longest(*by_file) for target in turn if target]

    def _targets_in(
        self, file: SourceFile, lines: Mapping[int, Statement | None], unrun: set[tuple[str, int]]
    ) -> Iterator[_Target]:
        if not file.syntax:
            for hunk in file.hunks:
                if inside := [line for line in hunk.lines if line in lines]:
                    yield _Target(file, inside, hunk)
            return
        statements = {id(statement): statement for statement in lines.values() if statement}.values()
        mutants = [(one, line, found) for one in statements for line, found in file.mutants(one).items()]
        for statement, line, _ in sorted(mutants, key=lambda entry: (entry[0].is_declaration, entry[2][0].kind)):
            if (file.path, line) not in unrun:
                yield _Target(file, [line], statement)

    async def _try(self, target: _Target, report: GateReport) -> None:
        file = target.file
        flaky = [test for verdict in report.checks for test in verdict.flaky]
        selections = await in_thread(self._selections, target, report)
        for variant in await in_thread(_variants, target):
            trial = Trial(Outcome.INVALID)
            for check, tests in selections.items():
                trials = Trials(self._runner, check, self._change.tree, self._change.parent, flaky)
                trial = await trials.run(variant, tests)
                if trial.outcome != Outcome.SURVIVED:
                    break
            if trial.outcome != Outcome.INVALID:
                self._trials |= {(file.path, line): (trial, variant) for line in target.lines}
                return

    def _selections(self, target: _Target, report: GateReport) -> dict[Check, list[str]]:
        """Returns, for each check, the tests that reach the target. Those that prove the change come first."""
        path, subject, changed = target.file.path, target.subject, self._change.tests
        proof = {split_case(test)[0] for test in report.proof + report.proof_by_import}
        reaching = {
            check: reach.tests_running(path, subject) if isinstance(subject, Statement) else []
            for check, reach in self._reaches.items()
        }
        selections = {}
        for check, tests in reaching.items():
            if tests or (not any(reaching.values()) and target.file in self._files_of(check)):
                named = sorted(
                    filter(None, tests), key=lambda test: (test not in proof, test_file(test) not in changed)
                )
                selections[check] = named[:_MOST_TESTS] if named and "" not in tests else self._near(check, path)
        return selections

    def _near(self, check: Check, path: str) -> list[str]:
        if (check, path) not in self._nearest:
            self._nearest[check, path] = self._nearest_tests(check, [path])
        return self._nearest[check, path]


def _ran_fully(verdict: CheckVerdict) -> bool:
    return verdict.ran and not verdict.not_run and not verdict.new_failures


def _variants(target: _Target) -> list[Variant]:
    file, line = target.file, target.lines[0]
    if isinstance(target.subject, Hunk):
        return [file.without_hunk(target.subject)]
    mutants = file.best_first(line, file.mutants(target.subject)[line])
    return [file.with_mutant(mutant) for mutant in mutants[:_MOST_ATTEMPTS]]
