"""C and C++, with CMake and CTest."""

import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from forge_tui.ecosystems.ecosystem import Ecosystem
from forge_tui.ecosystems.project import ProjectFiles, check_needing, is_within
from forge_tui.ecosystems.runners.layout import text_of
from forge_tui.ecosystems.runners.reports.junit import junit_cases
from forge_tui.ecosystems.runners.reports.model import Case, RunnerReport
from forge_tui.journal.evidence import Check

_BUILD = "build/check"
_DOWNLOADS = "*/_deps/*-src"
_HAS_TESTS = re.compile(r"^\s*(?:enable_testing\s*\(|include\s*\(\s*CTest\b)", re.MULTILINE | re.IGNORECASE)
_TURNS_TESTS_ON = re.compile(
    r"(?!.*(?:NO|DISABLE|SKIP|CUDA|FUZZ))(?:[a-z0-9]+_)?(?:(?:BUILD|ENABLE|WITH)_?)?(?:UNIT_?)?TEST(?:S|ING)?",
    re.IGNORECASE,
)
_NOT_STARTED = re.compile("Unable to find|Required Files Missing|Fixture dependency failed")


class CMake(Ecosystem):
    suffixes = (".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx")
    test_files = r"(?:tests?/.+|test_[^/]+|[^/]+[-_.](?:unit)?tests?|tests?)\.(?:c|cc|cpp|cxx)"
    runner_config = r"CTest(?:Config|Custom)\.cmake|CMakePresets\.json"
    manifests = r"CMakeLists\.txt"
    dependency_lists = r"conanfile\.txt|vcpkg\.json"

    runners = r"\bctest\b"
    project_files = ("CMakeLists.txt",)
    installed_folders = (_DOWNLOADS,)
    build_caches = (f"**/{_BUILD}/",)
    hooks = Path(__file__).with_name("hooks")
    build_failure = r"^\S.*:\d+:\d+: (?:fatal )?error: |^.*undefined reference to |^CMake Error"

    def checks(self, project: ProjectFiles) -> Iterator[Check]:
        for folder in project.outermost("CMakeLists.txt"):
            lists = [path for path in project.files if path.endswith(("CMakeLists.txt", ".cmake"))]
            text = project.text("", *(path for path in lists if is_within(path, folder)))
            if not re.search(r"^\s*project\s*\(", project.text(folder, "CMakeLists.txt"), re.MULTILINE | re.IGNORECASE):
                continue
            if _HAS_TESTS.search(text):
                configure = " ".join([f"cmake -S . -B {_BUILD}", *_options(project, folder)])
                build = f"{configure} && cmake --build {_BUILD} --parallel 4"
                command = f"{build} && ctest --test-dir {_BUILD} --output-on-failure"
                yield check_needing("cmake", folder, "ctest", command, "tests")

    def reports(self, folder: Path, root: Path) -> Iterator[RunnerReport]:
        for path in sorted(folder.glob("*.ctest")):
            found = junit_cases(path)
            cases = []
            for case in found or ():
                # CTest fails on a test that it cannot start, but its report calls that a skip.
                status = "failed" if case.status == "skipped" and _NOT_STARTED.match(case.why) else case.status
                cases.append(Case(status, "", case.name, case.why))
            yield RunnerReport(cases, finished=found is not None)


def _options(project: ProjectFiles, folder: str) -> list[str]:
    """Returns the project's options as the user's own build has them, with its tests on and its downloads reused."""
    lists = project.text(folder, "CMakeLists.txt")
    declared = re.findall(r"(?i:option)\s*\(\s*(\w+)", lists)
    # A switch needs no declaration.
    declared += filter(_TURNS_TESTS_ON.fullmatch, re.findall(r"\b(?i:if)\s*\(\s*(?:\$\{)?(\w+TEST\w*)", lists))
    home = project.checkout / folder
    cache = next((text_of(path) for path in sorted(home.glob("*/CMakeCache.txt"))), "")
    theirs = dict(re.findall(r"^(\w+):(?:BOOL|STRING|UNINITIALIZED)=(\w+)$", cache, re.MULTILINE))
    values = {name: theirs[name] for name in (*declared, "CMAKE_BUILD_TYPE", "CMAKE_CXX_STANDARD") if name in theirs}
    # The user's build may have turned on a switch that the change brings, and that the starting code lacks.
    turned_on = [name for name, value in theirs.items() if value.upper() in ("1", "ON", "TRUE", "YES")]
    values |= {name: "ON" for name in (*declared, *turned_on) if _TURNS_TESTS_ON.fullmatch(name)}
    for source in sorted(home.glob(_DOWNLOADS)):
        name = source.name.removesuffix("-src").upper()
        values[f"FETCHCONTENT_SOURCE_DIR_{name}"] = f'"$PWD"/{shlex.quote(str(source.relative_to(home)))}'
    return [f"{shlex.quote(f'-D{name}')}={value}" for name, value in values.items()]
