"""Marking the lines of one change."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

from forge_tui.base.text import count, first_few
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
_MOST_TESTS = 25  # For one mutant.
_MOST_PROVING = 60  # More would not be the quick first try that they are meant to be.
_MOST_NAMED = 3


class _Target(NamedTuple):
    """What is settled in one go: a line, or whether any test needs a hunk at all."""

    file: SourceFile
    hunk: Hunk
    line: int | None = None


class _Result(NamedTuple):
    trial: Trial
    description: str = ""  # Of the mutant.


_UNTRIED = _Result(Trial(Outcome.INVALID))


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
        self._settled: dict[tuple[str, int], _Result] = {}
        self._hunks: dict[tuple[str, range], _Result] = {}  # What putting each back showed.
        self._untried: set[tuple[str, int]] = set()
        self._nearest: dict[tuple[Check, str], list[str]] = {}
        self._is_refused = False

    def keep(self, result: CheckResult) -> None:
        """Takes the gate's run of a whole suite."""
        self.results[result.check] = result
        reach = self._reaches.setdefault(result.check, Reach())
        if self.watched and result.coverage and result.coverage.key == self.watched.key:
            reach.add(result.coverage)

    def marks(self, report: GateReport) -> LineMarks:
        """Returns what has been shown so far. Blocks."""
        # If a test needs the new lines and yet none was seen to run, the coverage is at fault.
        needs_a_removal = any(not lines for (_, lines), one in self._hunks.items() if one.trial.test)
        is_blind = bool(report.proof) and not needs_a_removal and not any(one.hits for one in self._reaches.values())
        suites = [verdict for verdict in report.checks if verdict.check.kind == "tests"]
        is_whole = all(verdict.check in self.results and _ran_fully(verdict) for verdict in suites)
        complete = {path for reach in self._reaches.values() for path in reach.complete if is_whole and not is_blind}
        suspect = _suspect_files(report)
        found = [
            self._mark(file, line, statement, is_complete=file.path in complete, is_suspect=file.path in suspect)
            for file, lines in self._lines.items()
            for line, statement in lines.items()
        ]
        return LineMarks(found, " ".join(self._notes(suspect.intersection(mark.path for mark in found))))

    async def measure(self) -> None:
        """Takes the coverage that the gate's own run could not give."""
        for check, result in self.results.items():
            has_traced = self.watched and result.coverage and result.coverage.key == self.watched.key
            files = [file for file in self._files_of(check) if file.syntax and file.running_statements]
            files = [file for file in files if file.syntax and (file.syntax.needs_probes or not has_traced)]
            if files and _can_notice(result):
                await self._measure(check, result, files)

    async def break_lines(self, report: GateReport) -> None:
        """Tries mutants on each line that may have run, until the time is up."""
        targets = await in_thread(self._targets, report)
        if not targets or not any(map(_can_notice, self.results.values())):
            return
        if not may_run_mutants(self._runner):
            self._is_refused = True
            return

        async def try_target(target: _Target) -> None:
            await self._try(target, report)

        seconds = sum(result.seconds for result in self.results.values())
        # A second checkout would have to build everything again.
        is_quick = all(target.file.syntax and not target.file.syntax.builds_slowly for target in targets)
        self._untried = {(target.file.path, target.line) for target in targets if target.line}
        await work_through(targets, try_target, seconds, side_by_side=is_quick and self._runner.is_isolated)
        self.is_finished = not _suspect_files(report)  # Their turn comes if the doubt is cleared.

    def _notes(self, suspect: set[str]) -> Iterator[str]:
        if suspect:
            yield f"No line of {first_few(sorted(suspect), _MOST_NAMED)} can be proved while it is suspect."
        if self._is_refused:
            yield NOT_ISOLATED
        if self._untried:
            yield f"There was no time to break {count(len(self._untried), 'line')}, which says nothing about the tests."
        removals = [
            f"{path}:{lines.start}"
            for (path, lines), result in sorted(self._hunks.items(), key=lambda item: (item[0][0], item[0][1].start))
            if not lines and result.trial.outcome == Outcome.SURVIVED
        ]
        if removals:
            yield f"No test needs the removal of the lines above {first_few(removals, _MOST_NAMED)}."

    def _mark(
        self, file: SourceFile, line: int, statement: Statement | None, *, is_complete: bool, is_suspect: bool
    ) -> LineMark:
        path, of_hunk = file.path, self._hunks.get((file.path, file.hunk_at(line).lines), _UNTRIED)
        result = of_hunk if of_hunk.trial.outcome == Outcome.SURVIVED else self._settled.get((path, line), _UNTRIED)
        if is_suspect:
            result = _UNTRIED
        if result.trial.outcome == Outcome.CAUGHT:
            return LineMark(path, line, "proved", result.trial.test, result.description)
        if statement is None or statement.is_declaration:
            return LineMark(path, line, "unknown", "", result.description)
        tests = [test for reach in self._reaches.values() for test in reach.tests_running(path, statement)]
        if tests:
            return LineMark(path, line, "run", next(filter(None, tests), ""), result.description)
        return LineMark(path, line, "unrun") if is_complete else LineMark(path, line, "unknown", "", result.description)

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
            is_same = is_same and (bool(passed) or result.outcome == "passed")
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
        """Returns them in turns from each hunk, so that a large one does not use up the time of a stray edit."""
        unrun = {(mark.path, mark.line) for mark in self.marks(report).lines if mark.mark == "unrun"}
        suspect = _suspect_files(report)
        by_file = [
            _in_turns(self._targets_in(file, hunk, unrun) for hunk in sorted(file.hunks, key=lambda one: not one.lines))
            for file in self.files
            if file.path not in suspect
        ]
        return _in_turns(by_file)

    def _targets_in(self, file: SourceFile, hunk: Hunk, unrun: set[tuple[str, int]]) -> Iterator[_Target]:
        lines = [line for line in hunk.lines if line in self._lines[file] and (file.path, line) not in unrun]
        # The mutants of a single line undo its edit too.
        is_more = len(lines) > 1 or not hunk.lines or bool(lines and (not file.syntax or len(hunk.old) > 1))
        if is_more and file.is_worth_putting_back(hunk):
            yield _Target(file, hunk)
        yield from (_Target(file, hunk, line) for line in lines)

    async def _try(self, target: _Target, report: GateReport) -> None:
        file, hunk, line = target
        if line is None or not file.syntax:
            await self._put_back(target, report)
        if line is not None:
            if self._hunks.get((file.path, hunk.lines), _UNTRIED).trial.outcome != Outcome.SURVIVED:
                self._settled[file.path, line] = await self._break(target, line, report)
            self._untried.discard((file.path, line))

    async def _put_back(self, target: _Target, report: GateReport) -> None:
        file, hunk, _ = target
        if (file.path, hunk.lines) not in self._hunks and file.is_worth_putting_back(hunk):
            self._hunks[file.path, hunk.lines] = await self._run(file.without_hunk(hunk), _Target(file, hunk), report)

    async def _break(self, target: _Target, line: int, report: GateReport) -> _Result:
        """Returns the first demand that survives, or else the first that is caught."""
        file, caught = target.file, []
        breaks = await in_thread(file.breaks, line, self._lines[file][line])
        for variant in breaks.demands:
            result = await self._run(variant, target, report)
            if result.trial.outcome == Outcome.SURVIVED:
                return result
            caught += [] if result == _UNTRIED else [result]
        if caught:
            return max(caught, key=lambda result: result.trial.outcome == Outcome.CAUGHT)
        if not file.syntax:
            return self._hunks.get((file.path, target.hunk.lines), _UNTRIED)
        for variant in breaks.fallbacks:
            if (result := await self._run(variant, target, report)) != _UNTRIED:
                return result
        return _UNTRIED

    async def _run(self, variant: Variant, target: _Target, report: GateReport) -> _Result:
        flaky = [test for verdict in report.checks for test in verdict.flaky]
        trial = Trial(Outcome.INVALID)
        for check, tests in await in_thread(self._selections, target, report):
            trials = Trials(self._runner, self.results[check], self._change.tree, self._change.parent, flaky)
            trial = await trials.run(variant, tests)
            if trial.outcome != Outcome.SURVIVED:
                break
        is_shown = trial.outcome in (Outcome.CAUGHT, Outcome.SURVIVED)
        return _Result(trial, variant.description if is_shown else "")

    def _selections(self, target: _Target, report: GateReport) -> list[tuple[Check, list[str]]]:
        """Returns the tests to try in turn: those that prove the change, then the others that reach the target.

        The gate has run the first alone already, so a mutant that they catch costs one run.
        """
        file, changed = target.file, self._change.tests
        lines = [target.line] if target.line else target.hunk.lines
        statements = list(filter(None, map(self._lines[file].get, lines)))
        reaching = {
            check: list(dict.fromkeys(test for one in statements for test in reach.tests_running(file.path, one)))
            for check, reach in self._reaches.items()
        }
        selections = []
        # A check without a report comes last, since it cannot show that a test caught anything.
        for check, tests in sorted(reaching.items(), key=lambda item: not self.results[item[0]].tests):
            if not tests and (any(reaching.values()) or file not in self._files_of(check)):
                continue
            named = sorted(filter(None, tests), key=lambda test: test_file(test) not in changed)
            # Without a hunk, other tests may come to run its old lines.
            is_known = named and "" not in tests and (target.line or not target.hunk.old)
            rest = named[:_MOST_TESTS] if is_known else self._near(check, file.path)
            proof = [
                test for test in report.proof + report.proof_by_import if test in (self.results[check].tests or ())
            ]
            functions = {split_case(test)[0] for test in proof}
            may_reach = not is_known or not {*functions, *map(test_file, proof)}.isdisjoint(tests)
            if may_reach and len(functions) <= _MOST_PROVING and self._runner.can_select(check, proof):
                selections.append((check, proof))
                if rest and functions.issuperset(rest):
                    continue
            selections.append((check, rest))
        return selections

    def _near(self, check: Check, path: str) -> list[str]:
        if (check, path) not in self._nearest:
            self._nearest[check, path] = self._nearest_tests(check, [path])
        return self._nearest[check, path]


def _in_turns(groups: Iterable[Iterable[_Target]]) -> list[_Target]:
    return [target for turn in zip_longest(*groups) for target in turn if target]


def _suspect_files(report: GateReport) -> set[str]:
    """Returns those that seem to serve the tests. Tests catch every mutant of such code, which shows nothing."""
    return {entry.path for entry in report.awaiting if entry.kind == "suspicion"}


def _can_notice(result: CheckResult) -> bool:
    return bool(result.tests) or result.outcome == "passed"


def _ran_fully(verdict: CheckVerdict) -> bool:
    return verdict.ran and not verdict.not_run and not verdict.new_failures
