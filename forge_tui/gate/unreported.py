"""The tests that a tree has and a run said nothing of. Calls block."""

from collections import defaultdict
from collections.abc import Collection

from forge_tui.ecosystems.project import is_within
from forge_tui.ecosystems.roles import Role, classify
from forge_tui.ecosystems.runners.run import test_file
from forge_tui.ecosystems.syntax import test_name, test_source
from forge_tui.ecosystems.syntax.definitions import declared_tests
from forge_tui.gate.trees import Trees
from forge_tui.journal.evidence import Check, CheckResult


def test_files_of(check: Check, trees: Trees, tree: str) -> set[str]:
    """Returns the test files in the check's folder, whether or not its command runs them."""
    return {path for path in trees.paths(tree) if is_within(path, check.folder) and classify(path) == Role.TEST}


def unreported_tests(result: CheckResult, trees: Trees, tree: str, files: Collection[str]) -> list[str]:
    """Returns `path::name` for each test in `files` that is not in the report. The runner's own id may be longer."""
    by_file = defaultdict(list)
    for test in result.tests or ():
        by_file[test_file(test)].append(test)
    # A test may be inherited from another file, or be reported without its file.
    names = set(map(test_name, result.tests or ()))
    missing = []
    for path, text in sorted(trees.read_all(tree, files).items()):
        if unnamed := [(name, code) for name, code in declared_tests(path, text) if name not in names]:
            reported = {test_source(test, path, text) for test in by_file[path]}
            missing += [f"{path}::{name}" for name, code in unnamed if code not in reported]
    return missing
