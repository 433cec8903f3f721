"""The output of `go test -json`."""

import re
from collections import defaultdict
from functools import cache
from pathlib import Path

from msgspec import DecodeError, Struct
from msgspec.json import Decoder

from forge_tui.ecosystems.runners.layout import files_named, text_of
from forge_tui.ecosystems.runners.reports.model import Case, RunnerReport
from forge_tui.journal.evidence import TestStatus

_UNBUILT = re.compile(r"FAIL\t(\S+) \[(?:build|setup) failed\]")
_STATUSES: dict[str, TestStatus] = {"run": "failed", "pass": "passed", "fail": "failed", "skip": "skipped"}


class _Event(Struct, rename="pascal"):
    action: str
    package: str = ""
    test: str = ""
    output: str = ""
    import_path: str = ""  # Of the compiler's messages, since Go 1.24.


_DECODER = Decoder(_Event)


def read_go(text: str, root: Path) -> RunnerReport:
    """A test counts as failed from when it starts until it says otherwise."""
    statuses: dict[tuple[str, str], TestStatus] = {}
    failed: set[tuple[str, str]] = set()  # With -count, a later pass does not undo a failure.
    output: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    compiler: list[str] = []
    for line in text.split("\n"):
        try:
            event = _DECODER.decode(line)
        except DecodeError:
            compiler.append(line)
            if unbuilt := _UNBUILT.fullmatch(line):  # Before Go 1.20 this is no event.
                statuses[unbuilt[1], ""] = "failed"
            continue
        if event.import_path:
            compiler.append(event.output.rstrip())
            continue
        key = event.package, event.test
        output[key].append(event.output)
        if event.action == "fail":
            failed.add(key)
        if event.action in _STATUSES:
            statuses[key] = "failed" if key in failed else _STATUSES[event.action]

    files = cache(_Modules(root).test_files)
    explained = {package for (package, test), status in statuses.items() if test and status == "failed"}
    cases = []
    for (package, test), status in statuses.items():
        why = "".join(output[package, test])
        if test:
            file = files(package).get(test.partition("/")[0], "")
            cases.append(Case(status, file, test if file else f"{package}.{test}", why))
        elif status == "failed" and package not in explained:
            why = "\n".join([*compiler[:20], why])
            broken = sorted(set(files(package).values()))
            cases += [Case("error", file, "", why) for file in broken] or [Case("error", "", package, why)]
    return RunnerReport(cases)


def functions_in(file: Path) -> list[str]:
    return re.findall(r"^func (\w+)\(", text_of(file), re.MULTILINE)


class _Modules:
    def __init__(self, root: Path) -> None:
        self._folders = {
            name: manifest.parent
            for manifest in sorted(files_named("go.mod", root), key=lambda path: -len(path.parts))
            for name in re.findall(r'^module\s+"?([^\s"]+)', text_of(manifest), re.MULTILINE)
        }

    def test_files(self, package: str) -> dict[str, str]:
        """The file of each function in the package's tests."""
        module = max((name for name in self._folders if f"{package}/".startswith(f"{name}/")), key=len, default="")
        if not module:
            return {}
        folder = self._folders[module] / package[len(module) + 1 :]
        return {function: str(file) for file in sorted(folder.glob("*_test.go")) for function in functions_in(file)}
