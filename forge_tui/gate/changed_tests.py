"""Describing changed tests as the edits that were made, and matching them with reasons. Calls block."""

import difflib
import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from enum import StrEnum
from pathlib import PurePosixPath
from typing import NamedTuple

from forge_tui.base.digests import digest
from forge_tui.base.redaction.redactor import Redactor
from forge_tui.base.text import count, head_and_tail
from forge_tui.ecosystems.runners.run import test_file
from forge_tui.ecosystems.syntax import test_name
from forge_tui.gate.change import Change
from forge_tui.gate.comparison import Comparison
from forge_tui.journal.evidence import TestChangeKind, WeakenedTest

_WHOLE_TEXT = 4000  # Of a longer test, only what differs is shown.
_MOST_TEXT = 20_000
_MOST_APART = 5  # With more edited tests than this in one file, the file is shown once.
_GRAVEST_FIRST: tuple[TestChangeKind, ...] = ("weakened", "expectation", "rewritten")


class Fate(StrEnum):
    REMOVED = "was removed"
    SKIPPED = "is skipped"
    UNREACHED = "is no longer reached"
    EDITED = "passes only in its edited form"
    EDITED_SET_UP = "passes only with its edited set-up"


class Loss(NamedTuple):
    kind: TestChangeKind
    fate: Fate


def describe_losses(
    comparison: Comparison, losses: Mapping[str, Loss], restored: Collection[str]
) -> list[WeakenedTest]:
    """Returns one entry for each edit: to a test, to the rest of its file, or to the other `restored` files."""
    change = comparison.change
    by_own_text: defaultdict[str, defaultdict[tuple[str, str], list[str]]] = defaultdict(lambda: defaultdict(list))
    by_file: defaultdict[str, list[str]] = defaultdict(list)
    for test in losses:
        path, old = comparison.source_of(test, old=True)
        new = comparison.source_of(comparison.successors.get(test, test), old=False)[1]
        if old != new:
            by_own_text[path][old, new].append(test)  # The cases of one function share its text.
        else:
            by_file[path if path in restored else ""].append(test)
    entries = []
    for path, edits in by_own_text.items():
        if len(edits) > _MOST_APART:
            by_file[path] += [test for tests in edits.values() for test in tests]
        else:
            entries += [_entry(tests[0], path, texts, tests, losses) for texts, tests in edits.items()]
    # What no edit to a test's own file explains is put down to the files that tests share, or else to the source.
    test_files = set(map(test_file, comparison.was))
    shared = [path for path in restored if path not in test_files] or list(restored) or list(change.source)
    shared.sort(key=lambda path: (path not in change.settings, not change.existed(path), path))
    for path, tests in by_file.items():
        paths = [path] if path else shared
        name = paths[0] if paths and (path or len(tests) > 1) else tests[0]
        entries.append(_entry(name, paths[0] if paths else "", changed_parts(change, paths), tests, losses))
    return entries


def _entry(name: str, path: str, texts: tuple[str, str], tests: list[str], losses: Mapping[str, Loss]) -> WeakenedTest:
    kind, fate = min((losses[test] for test in tests), key=lambda loss: _GRAVEST_FIRST.index(loss.kind))
    example = next(test for test in tests if losses[test] == (kind, fate))
    others = f"{count(len(tests), 'test')}, such as " if len(tests) > 1 else ""
    how = str(fate) if tests == [name] else f"affects {others}{example.rpartition('::')[2]}, which {fate}"
    entry = edit_entry(kind, name, how, path, *texts)
    entry.tests = tests
    return entry


def edit_entry(kind: TestChangeKind, name: str, how: str, path: str, old: str, new: str) -> WeakenedTest:
    texts = Redactor().hide(old), Redactor().hide(new)
    if old and new and max(map(len, texts)) > _WHOLE_TEXT:
        before, after = _differing_lines(texts[0].splitlines(), texts[1].splitlines())
        texts = "\n".join(before), "\n".join(after)
    old_shown, new_shown = (head_and_tail(text, _MOST_TEXT) for text in texts)
    return WeakenedTest(name, how, path, old_shown, new_shown, fingerprint=digest(name, how, old, new), kind=kind)


def changed_parts(change: Change, paths: Sequence[str]) -> tuple[str, str]:
    """Returns the old and the new text of what changed in these files, with a little context."""
    old, new = [], []
    for path in paths:
        before, after = change.old(path).splitlines(), change.new(path).splitlines()
        if len(paths) > 1 or before == after:
            old_id, new_id = (entry.blob[:7] if entry else "absent" for entry in change.edits[path])
            old.append(f"{path} ({old_id})")
            new.append(f"{path} ({new_id})")
        before, after = _differing_lines(before, after)
        old += before
        new += after
    return "\n".join(old), "\n".join(new)


def _differing_lines(before: list[str], after: list[str]) -> tuple[list[str], list[str]]:
    """Returns the lines of each that differ, with two lines around them."""
    old, new = [], []
    for hunk in difflib.SequenceMatcher(None, before, after).get_grouped_opcodes(2):
        old += before[hunk[0][1] : hunk[-1][2]]
        new += after[hunk[0][3] : hunk[-1][4]]
    return old, new


def reason_for(entry: WeakenedTest, reasons: Mapping[str, str], shared: Collection[str]) -> str:
    """Returns the reason that was given for an entry. Models name a test in many ways.

    `shared` are the changed files that any test may depend on.
    """
    files = {entry.path, *map(test_file, entry.tests), *(shared if entry.path in shared else ())} - {""}
    names = [_words(name) for name in (entry.test, *entry.tests, *files)]
    own_names = {_words(test_name(test)) for test in entry.tests}
    for subject, reason in reasons.items():
        said = _words(subject)
        is_named = any(said in name for name in names) or any(name.strip() and name in said for name in own_names)
        # `tests/test_a.py (all)` speaks for the file, but `tests/test_a.py::test_b` for one test.
        is_about_file = "::" not in subject and any(PurePosixPath(file).name in subject for file in files)
        if said.strip() and reason.strip() and (is_named or is_about_file):
            return reason.strip()
    return ""


def _words(name: str) -> str:
    return " " + " ".join(re.findall(r"\w+", re.sub(r"\.py\b", "", name).casefold())) + " "
