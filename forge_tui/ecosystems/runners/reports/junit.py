"""JUnit XML, from any runner that writes it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from os.path import commonpath
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError, parse

from forge_tui.ecosystems.runners.layout import walk
from forge_tui.ecosystems.runners.reports.model import Case, RunnerReport
from forge_tui.journal.evidence import TestStatus

_STATUSES: dict[str, TestStatus] = {"failure": "failed", "error": "failed", "skipped": "skipped"}
_NAMED_AFTER_A_CLASS = (".java", ".kt", ".groovy", ".scala", ".cs", ".fs")
_SIGNATURE = re.compile(r"(?:\([\w\s.,\[\]<>$]*\)|\{[\w\s.,\[\]]*\})(?=\[|$)")
_CLASS_SET_UP = ("", "initializationError", "classMethod", "executionError")


class JunitCase(NamedTuple):
    status: TestStatus
    file: str
    group: str  # Usually a class.
    name: str
    why: str


class ClassFiles:
    """The source files of classes, for runners that tell only a test's class."""

    def __init__(self, root: Path) -> None:
        self._root = root

    def place(self, case: JunitCase, near: Path) -> Case | None:
        """Returns the case in its file. Of namesakes, the one in its package and then the nearest is taken."""
        package, _, nested = case.group.rpartition(".")
        classes = re.split(r"[$+]", nested)
        folder = "/" + package.replace(".", "/")
        file = max(
            self._by_class.get(classes[0], ()),
            key=lambda path: (str(path.parent).endswith(folder), len(commonpath([path, near]))),
            default=None,
        )
        if file is None:
            return None
        if case.status == "failed" and case.name in (*_CLASS_SET_UP, case.group):
            return Case("error", str(file), "", case.why)
        return Case(case.status, str(file), "::".join([*classes, _SIGNATURE.sub("", case.name)]), case.why)

    @cached_property
    def _by_class(self) -> dict[str, list[Path]]:
        files = defaultdict(list)
        for path in sorted(path for path in walk(self._root) if path.endswith(_NAMED_AFTER_A_CLASS)):
            files[Path(path).stem].append(self._root / path)
        return files


def xml_files(root: Path) -> set[tuple[Path, int]]:
    """Each with the time of its last change, so that a stale report can be told from a fresh one."""
    files = set()
    for path in walk(root):
        if path.endswith(".xml"):
            with suppress(OSError):
                files.add((root / path, (root / path).stat().st_ctime_ns))
    return files


def read_junit(path: Path, folder: Path, classes: ClassFiles) -> RunnerReport | None:
    """Returns None for any other XML. Paths in the report start from `folder`."""
    found = junit_cases(path)
    if found is None:
        return None
    cases = []
    for case in found:
        placed = None if case.file else classes.place(case, path)
        name = ".".join(filter(None, [case.group, case.name]))
        cases.append(placed or Case(case.status, str(folder / case.file) if case.file else "", name, case.why))
    return RunnerReport(cases)


def junit_cases(path: Path) -> list[JunitCase] | None:
    """Returns the cases as the report has them, or None if it is cut short or is other XML."""
    try:
        document = parse(path).getroot()
    except (ParseError, OSError, ValueError, LookupError):
        return None
    return list(_cases(document)) if document.tag in ("testsuite", "testsuites") else None


def _cases(document: Element) -> Iterator[JunitCase]:
    for suite in document.iter():
        for test in suite.findall("testcase"):
            status: TestStatus = "skipped" if test.get("status") == "disabled" else "passed"
            why = ""
            if mark := [found for tag in _STATUSES for found in test.findall(tag)]:
                status = _STATUSES[mark[0].tag]
                parts = [mark[0].get("message", ""), mark[0].text or test.findtext("system-out") or ""]
                why = parts[1] if parts[0] in parts[1] else "\n".join(parts)
            group = test.get("classname") or suite.get("name", "")
            yield JunitCase(status, test.get("file") or suite.get("file", ""), group, test.get("name", ""), why)
