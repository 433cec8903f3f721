"""What a change touched, sorted by what each file does for the checks. Calls block."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

from forge_tui.ecosystems.languages.cmake.lists import is_test_program
from forge_tui.ecosystems.project import is_within
from forge_tui.ecosystems.roles import Role, classify, is_code
from forge_tui.ecosystems.settings import with_settings_of
from forge_tui.ecosystems.syntax import imports, inline_tests
from forge_tui.gate.trees import Trees
from forge_tui.journal.evidence import Check

_TEST_ROLES = (Role.TEST, Role.TEST_SUPPORT)
_PACKAGE_ENTRIES = ("__init__", "__main__", "index", "mod", "lib", "main")
_CHECK_WORDS = frozenset(
    ["check", "checks", "test", "tests", "verify", "validate", "lint", "ci", "smoke", "gate", "expected", "golden"]
)


class Change:
    """The edits between two trees, both without `.gsd/`. Each is in `settings`, `tests` or `source`."""

    def __init__(self, trees: Trees, base: str, tree: str, checks: Sequence[Check]) -> None:
        self.trees, self.parent = trees, base
        self.base, self.tree = trees.code_of(base), trees.code_of(tree)
        self.edits = trees.edits(self.base, self.tree)
        trees.load(entry for edit in self.edits.values() for entry in edit)
        self._checks = checks
        self.settings = set(filter(self._is_setting, self.edits))
        tests = {path for path in self.edits.keys() - self.settings if classify(path) in _TEST_ROLES}
        tests |= {path for path in self.edits.keys() - self.settings if is_test_program(path, self.old)}
        # An old file is judged by the starting tree, so that a change cannot free a test by importing it.
        old = set(filter(self.existed, tests))
        self.tests = tests - self._used_by_source(self.base, old) - self._used_by_source(self.tree, tests - old)
        self.source = self.edits.keys() - self.settings - self.tests
        self.inline = {
            path for path in self.source if inline_tests(path, self.old(path)) != inline_tests(path, self.new(path))
        }

    def existed(self, path: str) -> bool:
        return self.edits[path].old is not None

    def old(self, path: str) -> str:
        edit = self.edits.get(path)
        return self.trees.text(edit.old) if edit else self.trees.read(self.base, path)

    def new(self, path: str) -> str:
        edit = self.edits.get(path)
        return self.trees.text(edit.new) if edit else self.old(path)

    def added(self, path: str) -> list[str]:
        """Returns the lines that the file has gained."""
        return list(Counter(self.new(path).splitlines()) - Counter(self.old(path).splitlines()))

    def test_files_using(self, paths: Collection[str], *, directly: bool = False) -> set[str]:
        """Returns the test files that are among `paths` or name one of them, directly or through other files."""
        reached, fresh = set(paths), set(paths)
        while fresh:
            users = self.trees.mentioning(self.tree, {_import_name(path) for path in fresh})
            fresh = set(filter(is_code, users - reached))
            reached |= fresh
            if directly:
                break
        # These are used with no import.
        folders = {PurePosixPath(path).parent for path in paths if path.endswith((".go", "conftest.py"))}
        return {
            path
            for path in self.trees.paths(self.tree)
            if (path in reached or PurePosixPath(path).parent in folders) and classify(path) == Role.TEST
        }

    def test_files_concerned(self, check: Check, *, directly: bool = False) -> set[str]:
        """Returns the check's test files that the change touches or that use what it touches."""
        return {path for path in self.test_files_using(self.edits, directly=directly) if is_within(path, check.folder)}

    def test_files_reading(self, data: str) -> set[str]:
        """Returns the test files that name a data file or its folder, or whose snapshot it is."""
        file = PurePosixPath(data)
        stem = file.name.partition(".")[0]
        folders = [folder.name for folder in file.parents[:-2]]
        named = self.trees.mentioning(self.base, [stem, *folders])
        return {
            path
            for path in self.trees.paths(self.base)
            if (path in named or PurePosixPath(path).name.startswith(f"{stem}.")) and classify(path) == Role.TEST
        }

    def _is_setting(self, path: str) -> bool:
        role = classify(path)
        if role == Role.MANIFEST:
            return with_settings_of(path, self.old(path), self.new(path)) != self.new(path)
        return role == Role.RUNNER_CONFIG or (role == Role.SOURCE and self._is_part_of_a_check(path))

    def _is_part_of_a_check(self, path: str) -> bool:
        """Returns whether it is a script or an expected output that a check runs or reads, outside the test folders."""
        name, words = PurePosixPath(path).name, set(re.split(r"[/_.-]", path.lower()))
        if not self.existed(path) or not (words & _CHECK_WORDS or self._is_named(name)):
            return False
        only_asserts = _only_asserts(self.old(path))
        if not (words & _CHECK_WORDS or only_asserts) or self._is_imported(path):
            return False
        users = self.trees.mentioning(self.base, [name])
        roles = {Role.RUNNER_CONFIG}
        if only_asserts:
            roles.add(Role.MANIFEST)
        if words & {"expected", "golden"}:
            roles.update(_TEST_ROLES)
        is_used = any(classify(user) in roles or self._is_named(PurePosixPath(user).name) for user in users)
        return is_used or self._is_named(name)

    def _is_named(self, name: str) -> bool:
        return any(name in check.command for check in self._checks)

    def _is_imported(self, path: str) -> bool:
        users = filter(is_code, self.trees.mentioning(self.base, [_import_name(path)]))
        return any(imports(user, text, path) for user, text in self.trees.read_all(self.base, list(users)).items())

    def _used_by_source(self, tree: str, paths: Collection[str]) -> set[str]:
        """Returns those of `paths` that code outside the tests imports, directly or through their neighbours."""
        importers: dict[str, set[str]] = {}
        fresh = set(filter(is_code, paths))
        while fresh:
            mentions = self.trees.mentioning(tree, map(_import_name, fresh))
            users = [user for user in mentions if is_code(user) and classify(user) in (Role.SOURCE, Role.TEST_SUPPORT)]
            texts = self.trees.read_all(tree, users)
            for path in fresh:
                name = _import_name(path)
                importers[path] = {user for user, text in texts.items() if name in text and imports(user, text, path)}
            found = {user for path in fresh for user in importers[path] if classify(user) == Role.TEST_SUPPORT}
            fresh = found - importers.keys()
        # Rust names a test module in the source that it tests.
        used = {user for users in importers.values() for user in users if classify(user) == Role.SOURCE}
        while more := {path for path, users in importers.items() if path not in used and users & used}:
            used |= more
        return {path for path in used.intersection(paths) if not (path.endswith(".rs") and classify(path) == Role.TEST)}


def _only_asserts(script: str) -> bool:
    """Returns whether a script is there to judge other code, and is not itself the program under test."""
    first_words = {line.partition(" ")[0] for line in script.splitlines()}
    judges = any(word in script for word in ("assert", "pytest", "unittest", "grep -q", "diff ", "cmp "))
    return judges and first_words.isdisjoint(("def", "class", "function", "export"))


def _import_name(path: str) -> str:
    file = PurePosixPath(path)
    is_imported_by_folder = file.stem in _PACKAGE_ENTRIES or file.suffix == ".go"
    return file.parent.name if is_imported_by_folder and file.parent.name else file.stem
