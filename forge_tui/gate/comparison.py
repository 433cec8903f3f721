"""One check's result, set against its baseline test by test. Calls block."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Collection

from forge_tui.ecosystems.runners.reports.model import RED, WHOLE_BUILD, WHOLE_FILE
from forge_tui.ecosystems.runners.run import test_file
from forge_tui.gate.change import DEPENDENCY_LIST, Change
from forge_tui.gate.sources import essence, function_and_case, short_name, source_of
from forge_tui.journal.evidence import CheckResult, CheckVerdict, TestStatus

Statuses = dict[str, TestStatus]
_STANDS_FOR_MANY = re.compile(
    rf"(?:{re.escape(WHOLE_FILE)}|{re.escape(WHOLE_BUILD)}|\b(?:setUp|tearDown)(?:Class|Module)|\._FailedTest\..+)$"
)


def load_faults(result: CheckResult) -> set[str]:
    """Entries that are no test, but stand for a build, a file or a class whose tests could not start."""
    return {test for test, status in (result.tests or {}).items() if status in RED and _STANDS_FOR_MANY.search(test)}


class Comparison:
    def __init__(self, change: Change, before: CheckResult, now: CheckResult) -> None:
        self.change, self.before, self.now = change, before, now
        self.check = now.check
        self.was, self.tests = before.tests or {}, now.tests or {}
        self.unloaded = load_faults(before) - self.tests.keys()
        self.rewritten = [
            path for path in now.rewrote if path not in before.rewrote and not DEPENDENCY_LIST.search(path)
        ]
        self.successors: dict[str, str] = {}
        self.follow(self.was)

    def follow(self, earlier: Statuses) -> None:
        """Finds where the tests that are gone have gone."""
        self._follow_texts(*self._unmatched(earlier))
        self._follow_names(*self._unmatched(earlier))

    def _unmatched(self, earlier: Statuses) -> tuple[list[str], list[str]]:
        """The tests that are gone, and those that have arrived."""
        gone = [test for test in earlier if test not in self.tests and test not in self.successors]
        taken = set(map(self.successors.get, earlier))
        return gone, [test for test in self.tests if gone and test not in earlier and test not in taken]

    def _follow_texts(self, gone: list[str], arrived: list[str]) -> None:
        """To another name or file, with at most lines added."""
        arrivals = sorted((self._shape(test, old=False), test) for test in arrived)
        # The longest go first, so that a test's heir is not taken by another that is only its beginning.
        for shape, test in sorted(((self._shape(test, old=True), test) for test in gone), reverse=True):
            at = bisect_left(arrivals, (shape, ""))
            if not shape.endswith("\0") and at < len(arrivals) and arrivals[at][0].startswith(shape):
                self.successors[test] = arrivals.pop(at)[1]

    def _follow_names(self, gone: list[str], arrived: list[str]) -> None:
        """To another group or case of the same name in the same file. That is an edit like any other.

        A case that failed has no such heir: the code under test may be what lists the cases.
        """
        namesakes: defaultdict[tuple[str, str], deque[str]] = defaultdict(deque)
        for test in arrived:
            if self.tests[test] != "skipped":
                namesakes[test_file(test), short_name(test)].append(test)
        # One that was skipped loses nothing by going, so it takes no heir from another.
        for test in (test for test in gone if self.was.get(test) != "skipped"):
            heirs = namesakes[test_file(test), short_name(test)]
            if heirs and not (function_and_case(test)[1] and self.was.get(test) in RED):
                self.successors[test] = heirs.popleft()

    def _shape(self, test: str, *, old: bool) -> str:
        return f"{function_and_case(test)[1]}\0{essence(test, self.text(test, old=old)[1])}"

    def was_by_heir(self, but_not: Collection[str] = ()) -> Statuses:
        """The baseline, under the ids that its tests have now."""
        return {self.successors.get(test, test): status for test, status in self.was.items() if test not in but_not}

    def status_now(self, test: str) -> TestStatus | None:
        return self.tests.get(self.successors.get(test, test))

    def text(self, test: str, *, old: bool) -> tuple[str, str]:
        """The file that defines a test, and the test's text there."""
        change, named = self.change, test_file(test)
        read = change.old if old else change.new
        candidates = [named] if named and read(named) else sorted(change.tests | change.inline)
        for path in candidates:
            if found := source_of(test, path, read(path)):
                return path, found
        return named, ""

    def verdict(self) -> CheckVerdict:
        now, statuses = self.now, Counter(self.tests.values())
        verdict = CheckVerdict(self.check, now.outcome, passed=statuses["passed"], skipped=statuses["skipped"])
        verdict.exit_code, verdict.seconds, verdict.reason = now.exit_code, now.seconds, now.reason
        if now.outcome == "failed":
            verdict.new_failures, verdict.inherited = self._failures()
            verdict.blocks = self.check.required or bool(verdict.new_failures)
        if rewritten := self.rewritten:
            verdict.blocks = True
            verdict.reason = (
                f"It rewrites {', '.join(rewritten[:10])}, so its result is not about the files as they stand. "
                "Run it yourself and keep what it changes, or stop it from changing tracked files."
            )
        verdict.output = now.output if verdict.blocks or now.outcome != "passed" else ""
        return verdict

    def _failures(self) -> tuple[list[str], list[str]]:
        """Those that are new, and those that are inherited."""
        failing = [test for test, status in self.tests.items() if status in RED]
        known = {test for test, status in self.was_by_heir().items() if status in RED}
        if failing:
            hidden = {test_file(test) for test in self.unloaded} - self.change.edits.keys()
            old = {test for test in failing if test in known or (test not in self.was and test_file(test) in hidden)}
            return [test for test in failing if test not in old], [test for test in failing if test in old]
        failed_alike = self.before.outcome == "failed" and not known
        if found := Counter(self.now.findings):
            earlier = Counter(self.before.findings if failed_alike else {})
            return list((found - earlier).elements()), list((found & earlier).elements())
        # With nothing finer to go by, the check is one test.
        return ([], [self.check.name]) if failed_alike else ([self.check.name], [])
