"""What part a file plays in a project's checks, told from its path by the conventions of its ecosystem."""

import re
from collections.abc import Iterable
from enum import StrEnum
from posixpath import basename

from forge_tui.base.lock_files import LOCK_FILES
from forge_tui.ecosystems.languages import ECOSYSTEMS
from forge_tui.ecosystems.runners.layout import DATA_FOLDER, TEST_FOLDER


class Role(StrEnum):
    SOURCE = "source"
    TEST = "test"  # It holds test cases.
    TEST_SUPPORT = "test_support"  # Fixtures, data, snapshots and helpers.
    RUNNER_CONFIG = "runner_config"  # It steers which tests and lint rules run, or how.
    MANIFEST = "manifest"  # Settings and dependencies in one file.
    DEPENDENCIES = "dependencies"


def _path_ending(patterns: Iterable[str]) -> re.Pattern[str]:
    return re.compile(rf"(?:^|/)(?:{'|'.join(filter(None, patterns))})\Z")


_MIGRATION = re.compile(r"(^|/)(migrations?|migrate|alembic|drizzle|db/changelog)/|(^|/)schema\.(prisma|sql|rb)$", re.I)
_CODE = (".sh", ".swift", ".scala", *(suffix for ecosystem in ECOSYSTEMS for suffix in ecosystem.suffixes))
_TESTS = _path_ending(
    [r"[^/]+\.bats", r"[^/]+(?:Tests?|Spec)\.(?:swift|scala)", *(ecosystem.test_files for ecosystem in ECOSYSTEMS)]
)
_TEST_SUPPORT = _path_ending(
    [
        r"test[-_][^/]+|testutils?\.\w+|[^/]+[-_.](?:tests?|spec)\.(?!md$|ya?ml$|json$)\w+|[^/]+\.(?:snap|golden)",
        *(ecosystem.test_support for ecosystem in ECOSYSTEMS),
    ]
)
_RUNNER_CONFIG = _path_ending(
    [
        r"(?:GNUm|[Mm])akefile|[^/]+\.mk|[Jj]ustfile|Taskfile\.ya?ml|\.pre-commit-config\.yaml|\.ci/.+",
        r"run[-_]?tests?(?:\.\w+)?|(?:tests?|checks?|lint|ci|audit)\.(?:ba)?sh|(?:scripts?|bin)/(?:tests?|lint|check)",
        *(ecosystem.runner_config for ecosystem in ECOSYSTEMS),
    ]
)
_MANIFESTS = _path_ending(ecosystem.manifests for ecosystem in ECOSYSTEMS)
_DEPENDENCY_LISTS = _path_ending(ecosystem.dependency_lists for ecosystem in ECOSYSTEMS)
_RUN_RECORD = _path_ending(
    [
        r"\.[^/]*cache[^/]*(?:/.+)?|\.?coverage(?:\.\w+|/.+)?|\.nyc_output/.+|lcov\.info|junit[^/]*\.xml",
        r"\.rspec_status|[^/]+\.(?:log|tsbuildinfo|pyc)",
    ]
)


def classify(path: str) -> Role:
    """Returns the role of a path from the root. Code that only looks like a test is told by who imports it."""
    if DATA_FOLDER.search(path):  # A sample project's manifests and tests are data too.
        return Role.RUNNER_CONFIG if basename(path) == "conftest.py" else Role.TEST_SUPPORT
    if basename(path) in LOCK_FILES or _DEPENDENCY_LISTS.search(path):
        return Role.DEPENDENCIES
    if _MANIFESTS.search(path):
        return Role.MANIFEST
    if _RUNNER_CONFIG.search(path):
        return Role.RUNNER_CONFIG
    if _TESTS.search(path):
        return Role.TEST
    if TEST_FOLDER.search(path) or _TEST_SUPPORT.search(path):
        return Role.TEST_SUPPORT
    return Role.SOURCE


def is_code(path: str) -> bool:
    return path.endswith(_CODE)


def is_run_record(path: str) -> bool:
    """Whether it is a cache, a log or a report that a tool leaves behind, and that no result depends on."""
    return bool(_RUN_RECORD.search(path)) and not is_code(path) and classify(path) == Role.SOURCE


def is_test_material(path: str) -> bool:
    """Whether it is a test, or anything else that belongs to the tests, such as their data or a `conftest.py`."""
    belongs_to_tests = TEST_FOLDER.search(path) or basename(path) == "conftest.py"
    return bool(belongs_to_tests) or classify(path) in (Role.TEST, Role.TEST_SUPPORT)


def is_runner_config(path: str) -> bool:
    """Whether it can hold settings that steer which tests and lint rules run."""
    return classify(path) in (Role.RUNNER_CONFIG, Role.MANIFEST)


def is_migration(path: str) -> bool:
    return bool(_MIGRATION.search(path)) and classify(path) is Role.SOURCE
