"""Describing what was weakened, and matching it with the executor's reasons. Calls block."""

import difflib
import re
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import PurePosixPath

from forge_tui.base.digests import digest
from forge_tui.base.redaction.redactor import Redactor
from forge_tui.base.text import head_and_tail
from forge_tui.ecosystems.runners.reports.model import RED
from forge_tui.ecosystems.runners.run import test_file
from forge_tui.gate.change import Change
from forge_tui.gate.comparison import Comparison, load_faults
from forge_tui.gate.sources import function_and_case, short_name
from forge_tui.journal.evidence import CheckResult, WeakenedTest

_MOST_TEXT = 4000
_EDITED_FORM = "passes only in its edited form"
_EDITED_SET_UP = "passes only with its edited set-up"


def lost_tests(comparison: Comparison, earlier: CheckResult) -> dict[str, str]:
    """The tests that ran in `earlier` and do not run now, each with what became of it."""
    statuses, faults = earlier.tests or {}, load_faults(earlier)
    files_now = {test_file(test) for test, status in comparison.tests.items() if status != "skipped"}
    lost = {}
    for test, status in statuses.items():
        now = comparison.status_now(test)
        if status == "skipped" or now not in (None, "skipped"):
            continue
        if test in faults and (test_file(test) in files_now or not test_file(test)):
            continue
        was_removed = comparison.text(test, old=True)[1] and not comparison.text(test, old=False)[1]
        lost[test] = "is skipped" if now else "was removed" if was_removed else "is no longer reached"
    return lost


def propped_up(comparison: Comparison, restored: CheckResult, only: Collection[str]) -> dict[str, str]:
    """What passes now, and does not pass with the starting tests and settings."""
    now, name = comparison.now, comparison.check.name
    if restored.tests is None and not comparison.was:
        hidden = Counter(restored.findings) - Counter(now.findings)
        could_pass = restored.outcome == "failed" or (comparison.before.ran and not restored.ran)
        return {name: _EDITED_SET_UP} if could_pass and (now.outcome == "passed" or hidden) else {}
    statuses, faults = restored.tests or {}, load_faults(restored) - comparison.tests.keys()
    comparison.follow(statuses)
    functions = {function_and_case(test)[0] for test in statuses}
    found = {}
    for test in {**comparison.was, **statuses}:
        in_scope = not only or test_file(test) in only
        # Parameters may hold a time or an address. Such a case has a new id on every run.
        has_new_id = restored.outcome == "passed" or function_and_case(test)[0] in functions
        is_missing = test not in statuses and (test in comparison.tests or not has_new_id)
        went_quiet = statuses.get(test) == "skipped" and comparison.was.get(test) in RED
        if (
            in_scope
            and comparison.status_now(test) == "passed"
            and (statuses.get(test) in RED or is_missing or went_quiet)
        ):
            found[test] = _EDITED_FORM
    explained = {file for test in found for file in (test_file(test), "")}  # A fault may name no file.
    found |= {test: _EDITED_FORM for test in faults if test_file(test) not in explained}
    if restored.outcome == "failed" and now.outcome == "passed" and not set(RED) & set(statuses.values()) and not found:
        found[name] = _EDITED_SET_UP
    return found


def describe(comparison: Comparison, test: str, how: str, suspects: Collection[str]) -> WeakenedTest:
    """Shows the test itself if that changed; else what changed in its file; else the other `suspects`."""
    change = comparison.change
    path, old = comparison.text(test, old=True)
    new = comparison.text(comparison.successors.get(test, test), old=False)[1]
    if old != new or not suspects:
        return weakened(test, how, path, old, new)
    shown = [path] if path in suspects else sorted(suspects, key=lambda path: (path not in change.settings, path))
    return weakened(test, how, shown[0], *changed_parts(change, shown))


def weakened(test: str, how: str, path: str, old: str, new: str) -> WeakenedTest:
    old_shown, new_shown = (head_and_tail(Redactor().hide(text), _MOST_TEXT) for text in (old, new))
    return WeakenedTest(test, how, path, old_shown, new_shown, fingerprint=digest(test, how, old, new))


def changed_parts(change: Change, paths: list[str]) -> tuple[str, str]:
    if (key := tuple(paths)) not in change.excerpts:
        old, new = [], []
        for path in paths:
            before, after = change.old(path).splitlines(), change.new(path).splitlines()
            if len(paths) > 1 or before == after:
                old_id, new_id = (entry.blob[:7] if entry else "absent" for entry in change.edits[path])
                old.append(f"{path} ({old_id})")
                new.append(f"{path} ({new_id})")
            for hunk in difflib.SequenceMatcher(None, before, after).get_grouped_opcodes(2):
                old += before[hunk[0][1] : hunk[-1][2]]
                new += after[hunk[0][3] : hunk[-1][4]]
        change.excerpts[key] = "\n".join(old), "\n".join(new)
    return change.excerpts[key]


def reason_for(test: WeakenedTest, reasons: Mapping[str, str], shared: Collection[str]) -> str:
    """Models name a test in many ways. `shared` are changed files that any test may depend on."""
    files = [test_file(test.test), test.path, *(shared if test.path in shared else ())]
    names = [_words(name) for name in (test.test, *filter(None, files))]
    own = _words(short_name(test.test))
    for subject, reason in reasons.items():
        said = _words(subject)
        is_named = any(said in name for name in names) or (own.strip() and own in said)
        # `tests/test_a.py (all)` speaks for the file, but `tests/test_a.py::test_b` for one test.
        is_about_file = "::" not in subject and any(PurePosixPath(file).name in subject for file in files if file)
        if said.strip() and reason.strip() and (is_named or is_about_file):
            return reason.strip()
    return ""


def _words(name: str) -> str:
    return " " + " ".join(re.findall(r"\w+", re.sub(r"\.py\b", "", name).casefold())) + " "
