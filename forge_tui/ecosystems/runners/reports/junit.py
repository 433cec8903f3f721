"""JUnit XML, from any runner that the command has told to write it."""

from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, parse

from forge_tui.ecosystems.runners.layout import walk
from forge_tui.ecosystems.runners.reports.model import Case, RunnerReport
from forge_tui.journal.evidence import TestStatus

_STATUSES: dict[str, TestStatus] = {"failure": "failed", "error": "failed", "skipped": "skipped"}


def xml_files(root: Path) -> set[tuple[Path, int]]:
    """Each with the time of its last change, so that a stale report can be told from a fresh one."""
    files = set()
    for path in walk(root):
        if path.endswith(".xml"):
            with suppress(OSError):
                files.add((root / path, (root / path).stat().st_ctime_ns))
    return files


def read_junit(path: Path, folder: Path) -> RunnerReport | None:
    """None for any other XML. Paths in the report start from `folder`."""
    try:
        document = parse(path).getroot()
    except (ParseError, OSError, ValueError, LookupError):
        return None
    if document.tag not in ("testsuite", "testsuites"):
        return None
    return RunnerReport([_case(test, suite, folder) for suite in document.iter() for test in suite.findall("testcase")])


def _case(test: Element, suite: Element, folder: Path) -> Case:
    status, why = next(
        ((status, mark.get("message", "")) for tag, status in _STATUSES.items() for mark in test.findall(tag)),
        ("passed", ""),
    )
    group = test.get("classname") or suite.get("name", "")
    file = test.get("file") or suite.get("file")
    name = ".".join(filter(None, [group, test.get("name")]))
    return Case(status, str(folder / file) if file else "", name, why)
