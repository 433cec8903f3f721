"""One check's result, set against its baseline test by test. It runs nothing. Calls block."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Hashable, Mapping

from msgspec import structs

from forge_tui.ecosystems.roles import Role, classify
from forge_tui.ecosystems.runners.outcome import error_message, is_assertion
from forge_tui.ecosystems.runners.reports.model import RED, is_load_fault
from forge_tui.ecosystems.runners.run import test_file
from forge_tui.ecosystems.syntax import normalised, split_case, test_name, test_source
from forge_tui.gate.change import Change
from forge_tui.journal.evidence import CheckResult, CheckVerdict, TestStatus

Statuses = dict[str, TestStatus]
_MOST_ERRORS = 200
_MOST_REWRITTEN = 10
_MANY = 3


def red_tests(result: CheckResult) -> set[str]:
    return {test for test, status in (result.tests or {}).items() if status in RED}


def load_faults(result: CheckResult) -> set[str]:
    """Returns the entries that stand for a build, a file or a class whose tests could not start."""
    return set(filter(is_load_fault, red_tests(result)))


def selected(result: CheckResult, scope: Collection[str]) -> CheckResult:
    """Returns what a result says of these tests and files. Its exit code is about more, such as a coverage floor."""
    wanted = {*scope, ""}
    tests = {test: status for test, status in (result.tests or {}).items() if wanted & {test, test_file(test)}}
    is_red = any(status in RED for status in tests.values())
    return structs.replace(result, tests=tests, outcome="failed" if is_red else "passed") if result.ran else result


class Comparison:
    """`was` and `tests` are the statuses before and now, without the tests in `not_run`."""

    def __init__(
        self, change: Change, before: CheckResult, now: CheckResult, withheld: Mapping[str, str] | None = None
    ) -> None:
        self.change, self.before, self.now, self.check = change, before, now, now.check
        withheld = withheld or {}
        self.not_run = {test: lack for test, lack in withheld.items() if not self._has_run(test)}
        self.was, self.tests = (
            {test: status for test, status in (result.tests or {}).items() if test not in left_out}
            for result, left_out in ((before, withheld), (now, self.not_run))
        )
        self.successors: dict[str, str] = {}  # The new ids of tests that were renamed or moved.
        self.follow(self.was)

    def _has_run(self, test: str) -> bool:
        """Returns whether a test that lacked something passes all the same, and not because it was edited."""
        is_edited = self.change.tests or self.change.settings
        if test == self.check.name or is_load_fault(test):
            return self.now.outcome == "passed" and not is_edited
        return (self.now.tests or {}).get(test) == "passed" and not is_edited

    def follow(self, earlier: Statuses) -> None:
        """Finds where the tests that are gone have gone: by their text, or else by their name."""
        self._match(earlier, lambda test, old: self._shape(test, old=old))
        # A case that failed is never matched by name, since the code under test may be what lists the cases.
        by_name = {test: status for test, status in earlier.items() if not (split_case(test)[1] and status in RED)}
        self._match(by_name, lambda test, _old: (test_file(test), test_name(test)))
        self._match(by_name, lambda test, _old: test_name(test))

    def _match(self, earlier: Statuses, key_of: Callable[[str, bool], Hashable]) -> None:
        gone = [
            test
            for test, status in earlier.items()
            if test not in self.tests and test not in self.successors and not is_load_fault(test)
            if status != "skipped"
        ]
        if not gone:
            return
        taken = {*self.was, *earlier, *self.successors.values()}
        arrivals: defaultdict[Hashable, deque[str]] = defaultdict(deque)
        for test in self.tests:
            if test not in taken:
                arrivals[key_of(test, False)].append(test)
        for test in gone if arrivals else ():
            key = key_of(test, True)
            if key and arrivals[key]:
                self.successors[test] = arrivals[key].popleft()

    def _shape(self, test: str, *, old: bool) -> tuple[str, str] | None:
        """Returns what stays when a test is only renamed, moved, commented or laid out anew."""
        path, source = self.source_of(test, old=old)
        return (split_case(test)[1], normalised(path, source.replace(test_name(test), "_", 1))) if source else None

    def source_of(self, test: str, *, old: bool) -> tuple[str, str]:
        """Returns the file that defines a test, and the test's text there."""
        change, named = self.change, test_file(test)
        read = change.old if old else change.new
        for path in [named] if named and read(named) else sorted(change.tests | change.inline):
            if found := test_source(test, path, read(path)):
                return path, found
        return named, ""

    def edited_tests(self, path: str) -> list[str] | None:
        """Returns the tests that a file has gained, lost or had edited, or None if anything else in it has changed."""
        tests = [test for test in {**self.was, **self.tests} if test_file(test) == path]
        old, new = self.change.old(path), self.change.new(path)
        texts = {test: (test_source(test, path, old), test_source(test, path, new)) for test in tests}
        edited = {test: pair for test, pair in texts.items() if pair[0] != pair[1]}
        for before, now in set(edited.values()):
            old, new = old.replace(before, "", 1), new.replace(now, "", 1)
        return list(edited) if edited and normalised(path, old) == normalised(path, new) else None

    def status_now(self, test: str) -> TestStatus | None:
        return self.tests.get(self.successors.get(test, test))

    def was_by_new_id(self) -> Statuses:
        return {self.successors.get(test, test): status for test, status in self.was.items()}

    def verdict(self) -> CheckVerdict:
        now, statuses = self.now, Counter(self.tests.values())
        verdict = CheckVerdict(self.check, now.outcome, passed=statuses["passed"], skipped=statuses["skipped"])
        verdict.exit_code, verdict.seconds, verdict.reason = now.exit_code, now.seconds, now.reason
        verdict.not_run = self.not_run
        if now.outcome == "failed" and self.check.name not in self.not_run:
            verdict.new_failures, verdict.inherited = self._failures()
            verdict.blocks = bool(verdict.new_failures or (self.check.required and verdict.inherited))
            failures = [*verdict.new_failures, *verdict.inherited][:_MOST_ERRORS]
            verdict.errors = {test: now.errors[test] for test in failures if test in now.errors}
        rewritten = [path for path in now.rewrote if path not in self.before.rewrote]
        if rewritten := [path for path in rewritten if classify(path) != Role.DEPENDENCIES]:
            verdict.blocks = True
            verdict.reason = (
                f"It rewrites {', '.join(rewritten[:_MOST_REWRITTEN])}, so its result is not about the files as they "
                "stand. Run it yourself and keep what it changes, or stop it from changing tracked files."
            )
        verdict.output = now.output if verdict.blocks or now.outcome != "passed" else ""
        return verdict

    def _failures(self) -> tuple[list[str], list[str]]:
        """Returns the failures that are new, and those that the starting tree has too."""
        if failing := [test for test, status in self.tests.items() if status in RED]:
            was = self.was_by_new_id()
            troubled = {test_file(test) for test, status in was.items() if status in RED}
            old = {test for test in failing if was.get(test) in RED or (test not in was and self._hid(test, troubled))}
            old |= self._failing_as_many_did([test for test in failing if test not in was])
            return [test for test in failing if test not in old], [test for test in failing if test in old]
        if red_tests(self.now):
            return [], []  # Only tests that we kept from running.
        has_lost_report = self.before.tests and not self.now.tests
        failed_before = self.before.outcome == "failed" and not has_lost_report
        if found := Counter(self.now.findings):
            earlier = Counter(self.before.findings if failed_before else {})
            return list((found - earlier).elements()), list((found & earlier).elements())
        # With nothing finer to go by, the check is one test.
        return ([], [self.check.name]) if failed_before else ([self.check.name], [])

    def _failing_as_many_did(self, new_tests: list[str]) -> set[str]:
        """Returns those that raise the very error that several starting tests raise, before the change and after it."""
        errors, earlier = (
            {test: error_message(test, error) for test, error in result.errors.items()}
            for result in (self.now, self.before)
        )
        old = Counter(errors.get(test) for test in red_tests(self.before) if errors.get(test) == earlier.get(test))
        common = {error for error, times in old.items() if error and times >= _MANY and not is_assertion(error)}
        return {test for test in new_tests if errors.get(test) in common and not is_load_fault(test)}

    def _hid(self, test: str, troubled: Collection[str]) -> bool:
        """Returns whether an old failure kept the baseline from reaching a test that the change did not write."""
        file = test_file(test)
        if is_load_fault(test) or not file or file in self.change.edits:
            return False
        return file in troubled or any(not test_file(fault) for fault in load_faults(self.before))
