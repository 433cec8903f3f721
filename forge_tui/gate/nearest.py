"""Picks the tests that run ahead of a slow suite, to bring bad news early. Calls block."""

import re

from forge_tui.ecosystems.roles import is_code
from forge_tui.ecosystems.runners.run import test_file
from forge_tui.ecosystems.syntax import test_source
from forge_tui.ecosystems.syntax.definitions import changed_definitions
from forge_tui.gate.change import Change
from forge_tui.journal.evidence import Check, CheckResult

_SMALL_SHARE = 0.1
# Unless they can run beside it, the whole suite has to wait for them.
_MOST_BEFORE, _MOST_BESIDE = 0.25, 0.75


def nearest_tests(change: Change, check: Check, baseline: CheckResult | None, *, runs_beside: bool) -> list[str]:
    """Returns test files and tests, or none if they are too much of the suite. The baseline may not be there yet."""
    files = change.test_files_concerned(check, directly=True) or change.test_files_concerned(check)
    suite = (baseline.tests if baseline else None) or {}
    tests = [test for test in suite if test_file(test) in files]
    if len(tests) > len(suite) * _SMALL_SHARE:
        edited = files & change.edits.keys()
        naming = _naming_the_change(change, [test for test in tests if test_file(test) not in edited])
        share = len(naming) + len([test for test in tests if test_file(test) in edited])
        if naming and share <= len(suite) * _MOST_BEFORE:
            return sorted([*edited, *naming])
    return sorted(files) if len(tests) <= len(suite) * (_MOST_BESIDE if runs_beside else _MOST_BEFORE) else []


def _naming_the_change(change: Change, tests: list[str]) -> list[str]:
    """Returns those whose text names a function or a class that was changed."""
    sources = filter(is_code, change.source)
    names = {name for path in sources for name in changed_definitions(path, change.old(path), change.new(path))}
    texts = {test: test_source(test, test_file(test), change.new(test_file(test))) for test in tests} if names else {}
    return [test for test, text in texts.items() if not names.isdisjoint(re.findall(r"\w+", text))]
