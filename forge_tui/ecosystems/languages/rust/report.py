"""The output of `cargo test`, which has no machine-readable form on stable Rust, and nextest's report."""

import re
from functools import cache
from pathlib import Path

from forge_tui.base.text import printable
from forge_tui.ecosystems.runners.layout import files_named, text_of
from forge_tui.ecosystems.runners.reports.junit import junit_cases
from forge_tui.ecosystems.runners.reports.model import WHOLE_BUILD, Case, RunnerReport
from forge_tui.journal.evidence import TestStatus

_TARGET = re.compile(r"^ +(?:Running (?:unittests )?(.+) \(.*?([^/]+)-[0-9a-f]+\)|Doc-tests (\S+))$", re.MULTILINE)
_TEST = re.compile(r"^test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (\w*)", re.MULTILINE)
_DETAILS = re.compile(r"^(?:failures|successes):$", re.MULTILINE)
_DOC_TEST = re.compile(r"(.+?) - (.*?) ?\(line (\d+)\)")
_TARGET_FOLDERS = {"bin": "src/bin", "example": "examples", "bench": "benches"}
_NOT_COMPILED = re.compile(r"^error: could not compile `(.+?)`", re.MULTILINE)


def read_cargo(text: str, root: Path) -> RunnerReport:
    text = printable(text)
    manifests = files_named("Cargo.toml", root)
    preamble, *parts = _TARGET.split(text)
    why = preamble[max(preamble.find("\nerror"), 0) :]
    cases = [Case("error", "", f"{name} {WHOLE_BUILD}", why) for name in sorted(set(_NOT_COMPILED.findall(preamble)))]
    finished = True
    for source, binary, library, output in zip(parts[::4], parts[1::4], parts[2::4], parts[3::4], strict=True):
        results = _results(output)
        if library:
            cases += _doc_tests(results, library, manifests, root)
        else:
            target = _target_file(source, binary, manifests, [case.name for case in results])
            cases += [case._replace(file=_module_file(target, case.name)) for case in results]
        # A target with its own harness announces no tests, and owes no summary.
        finished &= len(re.findall(r"^running \d+ tests?$", output, re.MULTILINE)) <= output.count("\ntest result: ")
    return RunnerReport(cases, finished)


def read_nextest(path: Path, root: Path) -> RunnerReport:
    """Reads nextest's JUnit XML, whose groups are `package`, `package::test` or `package::bin/name`."""
    found = junit_cases(path)
    manifests = files_named("Cargo.toml", root)

    @cache
    def target_of(group: str) -> Path | None:
        package, _, target = group.partition("::")
        kind, _, name = target.rpartition("/")
        stem = f"{_TARGET_FOLDERS.get(kind, 'tests')}/{name}"
        sources = [f"{stem}.rs", f"{stem}/main.rs", "src/main.rs"] if target else ["src/lib.rs"]
        files = (folder / source for folder in _packages_of(package, manifests) for source in sources)
        return next(filter(Path.is_file, files), None)

    cases = [
        Case(case.status, _module_file(target_of(case.group), case.name), case.name, case.why) for case in found or ()
    ]
    return RunnerReport(cases, finished=found is not None)


def _results(output: str) -> list[Case]:
    progress, *details = _DETAILS.split(output)
    failed = set(re.findall(r"^    (.+)$", details[-1], re.MULTILINE)) if details else set()
    why = dict(re.findall(r"^---- (.+) stdout ----\n((?:(?!---- ).*\n)*)", "".join(details), re.MULTILINE))
    has_summary = "\ntest result: " in output
    cases = []
    for name, word in _TEST.findall(progress):
        # Under --nocapture a test's own output takes the place of the word, and only the summary tells.
        passed = name not in failed and word != "FAILED" and (word == "ok" or has_summary)
        status: TestStatus = "passed" if passed else "failed"
        if word == "ignored":
            status = "skipped"
        cases.append(Case(status, "", name, why.get(name, "")))
    return cases


def _packages_of(crate: str, manifests: list[Path]) -> list[Path]:
    named = re.compile(rf"^name\s*=\s*[\"']{re.escape(crate).replace('_', '[-_]')}[\"']", re.MULTILINE)
    return [manifest.parent for manifest in manifests if named.search(text_of(manifest))]


def _target_file(source: str, binary: str, manifests: list[Path], tests: list[str]) -> Path | None:
    """Cargo gives the path from the package, and does not say which package of a workspace that is."""
    packages = _packages_of(binary, manifests) if source.startswith("src/") else []
    files = [folder / source for folder in packages or [manifest.parent for manifest in manifests]]
    first_words = {test.partition("::")[0] for test in tests}
    return max(
        filter(Path.is_file, files),
        key=lambda file: len(first_words.intersection(re.findall(r"\w+", text_of(file)))),
        default=None,
    )


def _module_file(target: Path | None, test: str) -> str:
    if target is None:
        return ""
    modules = test.split("::")[:-1]
    stems = [target.parent.joinpath(*modules[:depth]) for depth in range(len(modules), 0, -1)]
    files = (file for stem in stems for file in (Path(f"{stem}.rs"), stem / "mod.rs"))
    return str(next(filter(Path.is_file, files), target))


def _doc_tests(results: list[Case], library: str, manifests: list[Path], root: Path) -> list[Case]:
    """Without line numbers, which any edit moves, and in the file's order, so that namesakes keep their numbers."""
    folders = [above for package in _packages_of(library, manifests) for above in (package, *package.parents)]
    found = [(match, case) for case in results if (match := _DOC_TEST.match(case.name))]
    cases = []
    for match, case in sorted(found, key=lambda pair: int(pair[0][3])):
        file = next(filter(Path.is_file, (folder / match[1] for folder in folders)), root / match[1])
        cases.append(case._replace(file=str(file), name=f"{match[2]} (doc)".lstrip()))
    return cases
