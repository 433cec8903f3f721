"""What a task touched, sorted by what each file does for the checks. Calls block."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

from forge_tui.ecosystems.roles import is_runner_config, is_test_material
from forge_tui.gate.inline import inline_tests
from forge_tui.gate.manifests import is_manifest, with_settings_of
from forge_tui.gate.trees import Trees
from forge_tui.journal.evidence import Check

DEPENDENCY_LIST = re.compile(
    r"(?:^|/)(?:[^/]*(?:requirements|constraints)[^/]*\.(?:txt|in)|[^/]*[.-]lock(?:\.\w+)?|go\.(?:mod|sum))$"
)
# Python finds these in the project before it finds the real runner, or loads them without being asked.
_STANDS_IN_FOR_A_RUNNER = re.compile(
    r"^(?:src/|lib/)?(?:_?pytest|pluggy|unittest|doctest|coverage|tox|nox|mypy|ruff|flake8|pylint)(?:\.pyc?$|/)"
    r"|(?:^|/)(?:(?:site|user)customize\b|node_modules/)|\.(?:pth|pyc)$|-info/entry_points\.txt$"
)
_NAMED_AS_A_CHECK = re.compile(
    r"(?:^|[/_.-])(?:checks?|tests?|verify|validate|lint|ci|smoke|gate|expected|golden)(?:$|[/_.-])", re.IGNORECASE
)
_NAMED_AS_A_HELPER = re.compile(r"(?:^|/)_?(?:testing|helpers?|assert(?:s|ions)?|matchers)[./]")
_HOLDS_TEST_CASES = re.compile(
    r"(?:^|/)test[^/]*\.py$|[._-](?:test|spec)s?\.\w+$|(?:^|/)(?:__tests__|test)/.*\.[cm]?[jt]sx?$"
)
_PACKAGE_DOORS = ("__init__", "__main__", "index", "mod", "lib", "main")


class Change:
    """Both trees are without `.gsd/`."""

    def __init__(self, trees: Trees, base: str, tree: str, checks: Sequence[Check]) -> None:
        self.trees = trees
        self.base, self.tree = trees.code_of(base), trees.code_of(tree)
        self.edits = trees.edits(self.base, self.tree)
        trees.load(entry for edit in self.edits.values() for entry in edit)
        self.excerpts: dict[tuple[str, ...], tuple[str, str]] = {}  # Many tests may show the same changed files.
        self._checks = checks
        self.settings = {path for path in self.edits if self._steers(path)}
        self.tests = {path for path in self.edits.keys() - self.settings if self._serves_the_tests(path)}
        self.source = self.edits.keys() - self.settings - self.tests
        self.inline = {path for path in self.source if self._inline_tests_differ(path)}

    def old(self, path: str) -> str:
        edit = self.edits.get(path)
        return self.trees.text(edit.old) if edit else self.trees.read(self.base, path)

    def new(self, path: str) -> str:
        edit = self.edits.get(path)
        return self.trees.text(edit.new) if edit else self.old(path)

    def added(self, path: str) -> str:
        """The lines that the file has gained."""
        return lines_beyond(self.new(path), self.old(path))

    def test_files_using(self, paths: Collection[str]) -> set[str]:
        """Files of test cases that are among `paths` or name one of them, directly or through other files."""
        reached, fresh = set(paths), set(paths)
        while fresh:
            users = self.trees.mentioning(self.tree, {_import_name(path) for path in fresh})
            fresh = {path for path in users - reached if is_code(path)}
            reached |= fresh
        folders = {PurePosixPath(path).parent for path in paths if path.endswith((".go", "conftest.py"))}
        return {
            path
            for path in self.trees.paths(self.tree)
            if holds_test_cases(path) and (path in reached or PurePosixPath(path).parent in folders)
        }

    def _steers(self, path: str) -> bool:
        if is_manifest(path):
            return with_settings_of(path, self.old(path), self.new(path)) != self.new(path)
        if DEPENDENCY_LIST.search(path):
            return False
        within = [path.removeprefix(f"{check.folder}/") for check in self._checks]
        is_stand_in = not self.edits[path].old and any(map(_STANDS_IN_FOR_A_RUNNER.search, within))
        return is_stand_in or is_runner_config(path) or self._is_part_of_a_check(path)

    def _serves_the_tests(self, path: str) -> bool:
        """Outside the test folders, that is a helper which asserts and which no other code uses."""
        if is_test_material(path):
            return True
        if not (_NAMED_AS_A_HELPER.search(path) and re.search(r"\b(?:[aA]ssert|expect\()", self.old(path))):
            return False
        users = set(filter(is_code, self.trees.mentioning(self.base, [_import_name(path)]))) - {path}
        return bool(users) and all(map(is_test_material, users))

    def _is_part_of_a_check(self, path: str) -> bool:
        """A script or an expected output outside the test folders, which a check or its set-up names."""
        if not self.edits[path].old or is_test_material(path):
            return False
        name = PurePosixPath(path).name
        if not _NAMED_AS_A_CHECK.search(path):
            runs_it = re.compile(rf"(?:\b(?:(?:ba)?sh|python[\d.]*|node) +|(?<!\S)\./)(?:\S*/)?{re.escape(name)}(?!\S)")
            return any(runs_it.search(check.command) for check in self._checks) and _only_asserts(path, self.old(path))
        if any(name in check.command for check in self._checks):
            return True
        users = self.trees.mentioning(self.base, [name])
        scripts = [user for user in users if any(PurePosixPath(user).name in check.command for check in self._checks)]
        return bool(scripts) or any(is_runner_config(user) or is_test_material(user) for user in users)

    def _inline_tests_differ(self, path: str) -> bool:
        old, new = self.old(path), self.new(path)
        return (path.endswith(".rs") or ">>>" in old + new) and inline_tests(path, old) != inline_tests(path, new)


def holds_test_cases(path: str) -> bool:
    return is_test_material(path) and bool(_HOLDS_TEST_CASES.search(path))


def is_code(path: str) -> bool:
    return bool(re.search(r"\.(?:py|[cm]?[jt]sx?|vue|svelte|go|rs|rb|java|kt|swift|php|cs|c|cc|cpp|h|sh)$", path))


def lines_beyond(text: str, other: str) -> str:
    spare = Counter(other.splitlines())
    beyond = []
    for line in text.splitlines():
        spare[line] -= 1
        if spare[line] < 0:
            beyond.append(line)
    return "\n".join(beyond)


def _only_asserts(path: str, script: str) -> bool:
    """Whether a script is there to judge other code, and is not itself the program under test."""
    has_code = not path.endswith(".sh") and re.search(r"(?m)^(?:def|class|function|export) ", script)
    return bool(re.search(r"\b(?:assert|pytest|unittest|grep -\w*q|diff |cmp )", script)) and not has_code


def _import_name(path: str) -> str:
    file = PurePosixPath(path)
    return file.parent.name or file.stem if file.stem in _PACKAGE_DOORS or file.suffix == ".go" else file.stem
