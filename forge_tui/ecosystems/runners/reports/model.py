"""What every runner's report is turned into."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from forge_tui.base.text import escape_controls
from forge_tui.journal.evidence import TestStatus

WHOLE_FILE = "(whole file)"
WHOLE_BUILD = "(build)"
RED = ("failed", "error")
_WORST_LAST = ("skipped", "passed", "failed", "error")
_STANDS_FOR_MANY = re.compile(
    rf"(?:{re.escape(WHOLE_FILE)}|{re.escape(WHOLE_BUILD)}|\b(?:setUp|tearDown)(?:Class|Module)|\._FailedTest\..+)$"
)
_ADDRESS = re.compile(r"(?<= at )0x[0-9a-f]{6,}")


class Case(NamedTuple):
    status: TestStatus
    file: str  # Absolute, or from the root, or nothing.
    name: str  # Nothing when it stands for the whole file.
    why: str = ""


class RunnerReport(NamedTuple):
    """One invocation of one runner."""

    cases: list[Case]
    finished: bool = True


def is_load_fault(test_id: str) -> bool:
    """Whether the id is no test, but stands for a build, a file or a class whose tests could not start."""
    return bool(_STANDS_FOR_MANY.search(test_id))


def by_id(reports: Iterable[RunnerReport], root: Path) -> dict[str, TestStatus]:
    return {test: case.status for test, case in cases_by_id(reports, root).items()}


def cases_by_id(reports: Iterable[RunnerReport], root: Path) -> dict[str, Case]:
    """Namesakes in one report are numbered. A test that is in several reports gets its worst result."""
    real_root = os.path.realpath(root)

    @cache
    def from_root(file: str) -> str:
        path = os.path.relpath(os.path.realpath(root / file), real_root)
        return "" if not file or path.startswith("../") else path

    tests: dict[str, Case] = {}
    for report in reports:
        seen: Counter[str] = Counter()
        for case in report.cases:
            name = case.name.replace(real_root, ".").replace(str(root), ".") or WHOLE_FILE
            name, file = escape_controls(_ADDRESS.sub("0x", name)).replace("\n", r"\n"), from_root(case.file)
            test = plain = f"{file}::{name}" if file else re.sub("::+", ".", name)
            while seen[test]:
                seen[plain] += 1
                test = f"{plain} #{seen[plain]}"
            seen[test] += 1
            tests[test] = max(case, tests.get(test, case), key=lambda found: _WORST_LAST.index(found.status))
    return tests
