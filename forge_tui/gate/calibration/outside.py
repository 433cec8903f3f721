"""Comparing the starting tree's tests with a run outside the sandbox, for those that name no cause."""

import re
from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path

from forge_tui.base.files import write_atomically
from forge_tui.ecosystems.runners.outcome import is_assertion
from forge_tui.ecosystems.runners.reports.model import RED, is_load_fault
from forge_tui.ecosystems.runners.run import test_file
from forge_tui.ecosystems.syntax import test_name
from forge_tui.gate.calibration.conditions import Condition
from forge_tui.journal.evidence import CheckResult
from forge_tui.prefs.grants import grants_folder, read_lines
from forge_tui.sandbox.shell import shows_sandbox_denial

UNTRIED = "files or the network, which may be why (`forge-tui doctor --outside` finds out)"
_FOUND_OUTSIDE = "something that is there outside it"
_OFFLINE = re.compile(
    r"\bno (?:network|internet)\b|\boffline\b|(?:network|internet).{0,20}\b(?:unavailable|not available|unreachable)",
    re.IGNORECASE,
)


class _Outside(StrEnum):
    RUNS = "passes"
    SAME = "same"


class OutsideResults:
    """One repository's, kept in the user's config folder. Calls block.

    A result is kept for the test and for its condition, so that another test with that condition needs no new run.
    """

    def __init__(self, root: Path) -> None:
        self._path = grants_folder(root) / "outside-the-sandbox.txt"

    def record(self, inside: CheckResult, tests: Mapping[str, Condition], outside: CheckResult) -> None:
        """Keeps what each of these did outside the sandbox. A person's word for it is the `inside` result again."""
        if not outside.ran or (inside.tests and not outside.tests):
            return
        running = {test for test in tests if _runs_outside(test, inside, outside)}
        found = {test: _Outside.RUNS if test in running else _Outside.SAME for test in tests}
        for test in sorted(tests, key=running.__contains__):
            if tests[test].looks_around:
                found[tests[test].key] = found[test]
        results = self._read() | found
        write_atomically(self._path, "".join(f"{word} {subject}\n" for subject, word in results.items()))

    def has_unreported(self, result: CheckResult) -> bool:
        """Returns whether a test that runs outside is missing from the result."""
        return any(
            word == _Outside.RUNS and test_file(test) and test not in (result.tests or {})
            for test, word in self._read().items()
        )

    def lacks(self, result: CheckResult, tests: Mapping[str, Condition]) -> dict[str, str]:
        """Returns what these lack, if they have run outside. It is `UNTRIED` if only such a run could tell."""
        known, lacks = self._read(), {}
        for test, condition in tests.items():
            outside = known.get(test) or known.get(condition.key)
            if outside == _Outside.RUNS:
                lacks[test] = _FOUND_OUTSIDE
            elif not outside and (condition.looks_around or _blames_the_sandbox(result, test)):
                lacks[test] = UNTRIED
        return lacks

    def _read(self) -> dict[str, str]:
        rows = (line.partition(" ") for line in read_lines(self._path))
        return {subject: word for word, _, subject in rows}


def _blames_the_sandbox(result: CheckResult, test: str) -> bool:
    error = result.errors.get(test, "")
    if (result.tests or {}).get(test) == "skipped":
        return bool(_OFFLINE.search(error)) or shows_sandbox_denial(error)
    return shows_sandbox_denial(error) and not is_assertion(error)


def _runs_outside(test: str, inside: CheckResult, outside: CheckResult) -> bool:
    """Returns whether it gets further there. The check's name stands for the whole."""
    if test == inside.check.name:
        return outside.outcome == "passed"
    before, statuses = inside.tests or {}, outside.tests or {}
    further = ("passed",) if before.get(test) in RED else ("passed", *RED)
    if test in statuses:
        return statuses[test] in further
    return any(
        status in further and (is_load_fault(test) or test_name(other) == test_name(test))
        for other, status in statuses.items()
        if other not in before and test_file(test) in ("", test_file(other))
    )
