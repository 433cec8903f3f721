"""Reads why a test was skipped or left out, to tell the project's own reasons from the sandbox's. Calls block."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from posixpath import dirname
from typing import NamedTuple

from forge_tui.base.digests import digest
from forge_tui.context.index.files import suffix_of
from forge_tui.context.parsing.import_resolver import ImportResolver, last_names
from forge_tui.context.parsing.symbols import parse_symbols
from forge_tui.ecosystems.project import is_within
from forge_tui.ecosystems.roles import Role, classify, is_code
from forge_tui.ecosystems.runners.run import test_file
from forge_tui.ecosystems.syntax import test_source
from forge_tui.ecosystems.syntax.conditions import Guarded, SourceStatements
from forge_tui.ecosystems.syntax.definitions import declared_tests
from forge_tui.ecosystems.syntax.nodes import encoded
from forge_tui.gate.trees import Trees
from forge_tui.gate.unreported import test_files_of, unreported_tests
from forge_tui.journal.evidence import CheckResult

_SKIPS = (
    r"[sS]kip(?:f|Now|Test|(?:If|Unless|_)\w*|if)?|importorskip|markTestSkipped|assume[A-Z]\w*|pending|omit|runIf|xfail"
    r"|(?:En|Dis)abled(?:If\w*|On\w+)?"
)
_LEAVES_OUT = (
    r"collect_ignore\w*|pytest_ignore_collect|pytest_deselected|testPathIgnorePatterns|filter_run_excluding"
    r"|exclude(?=\s*:)"
)
# Calls that can answer otherwise in the sandbox. The platform, versions, modules and PATH are the same there.
_LOOKS_AROUND = re.compile(
    r"(?:file_)?exists?(?:sync)?\??|is_?(?:file|dir|directory|socket|readable|writable)|file\?|directory\?|stat(?:sync)?"
    r"|access(?:sync)?|listdir|iterdir|r?glob|open|read_text|readfilesync|(?:user)?home(?:dir)?|expanduser"
    r"|(?:tcp|unix)?socket|(?:create_?)?connect(?:ion|_ex)?|gethostbyname|getaddrinfo|urlopen|fetch|dial\w*|fsockopen"
    r"|ping|subprocess|popen|check_(?:call|output)|(?:exec|execfile|spawn)sync",
    re.IGNORECASE,
)
_FINDS_INSTALLED = re.compile(r"(?:Import|ModuleNotFound|Load|Attribute)Error|require|which|LookPath")
_WANTS_A_TERMINAL = re.compile(r"\b(?:s|isa|is)?tty\b", re.IGNORECASE)  # Checks have none outside the sandbox either.
_READS_VARIABLES = re.compile(r"\b(?:environ|[gG]etenv|LookupEnv|env|ENV)\b")
_MOST_HOPS = 3
_MOST_FOLLOWED = 30  # At each hop. More than that is the code under test, and no condition.
_SHORTEST_REASON = 4


class Condition(NamedTuple):
    """The code that may have kept a test from running."""

    code: str = ""
    looks_around: bool = False  # It depends on files, the network or other programs.

    @property
    def key(self) -> str:
        return digest(self.code)


class SkipConditions:
    """Those of one tree's tests."""

    def __init__(self, trees: Trees, tree: str) -> None:
        self._trees, self.tree = trees, tree
        self._statements = cache(lambda path: SourceStatements(path, self.text(path)))
        self._skips_in = cache(lambda path: self._statements(path).using(_SKIPS))
        self._seen_from = cache(self._files_seen_from)
        self._conditions: dict[tuple[int, ...], Condition] = {}

    def text(self, path: str) -> str:
        return self._trees.read(self.tree, path) if path else ""

    def of_skip(self, test: str, reason: str) -> Condition:
        """Returns that of the skips in the test and of those that give its reason, or else of all that may apply."""
        path = test_file(test)
        source = test_source(test, path, self.text(path)) if path else ""
        nearby = self._skips_in(path)
        own = [skip for skip in nearby if skip.text in source]
        shared = [skip for helper in self._helpers for skip in self._skips_in(helper)]
        giving_reason = [
            skip
            for skip in [*nearby, *shared]
            if any(len(text) >= _SHORTEST_REASON and text in reason for text in skip.texts)
        ]
        return self._followed(own + giving_reason or nearby + shared)

    def of_unreported(self, result: CheckResult, *, everywhere: bool) -> dict[str, Condition]:
        """Returns the unreported tests that something in the surroundings may have left out.

        With `everywhere`, also returns the other unreported ones.
        """
        check = result.check
        files = test_files_of(check, self._trees, self.tree)
        reported = set(map(test_file, result.tests or ()))
        if check.origin in ("user", "plan"):  # Such a command is often meant to run only a part.
            files &= reported
        suffixes = set(map(suffix_of, reported))
        files = {path for path in files if "" in reported or suffix_of(path) in suffixes}
        filters = [
            statement
            for helper in self._helpers
            if classify(helper) == Role.RUNNER_CONFIG or helper.endswith("_helper.rb")
            if is_within(helper, check.folder) or is_within(check.folder, dirname(helper))
            for statement in self._statements(helper).using(_LEAVES_OUT)
        ]
        conditions = dict.fromkeys(files, self._followed(filters))
        for path in self._trees.read_all(self.tree, files):
            branches = self._statements(path).outer_branches()
            if guards := [condition for condition, text in branches if declared_tests(path, text)]:
                conditions[path] = self._followed(filters + guards)
        doubtful = [
            path
            for path, condition in conditions.items()
            if everywhere or condition.looks_around or _READS_VARIABLES.search(condition.code)
        ]
        missing = unreported_tests(result, self._trees, self.tree, doubtful)
        return {test: conditions[test_file(test)] for test in missing}

    @cached_property
    def _helpers(self) -> list[str]:
        """The code that tests share, also where it ships with the source as a module for testing."""
        roles = {path: classify(path) for path in self._paths}
        helpers = [
            path
            for path, role in roles.items()
            if role in (Role.TEST_SUPPORT, Role.RUNNER_CONFIG) or (role == Role.SOURCE and "testing" in path)
        ]
        return list(self._trees.read_all(self.tree, helpers))

    def _followed(self, statements: list[Guarded]) -> Condition:
        """Returns the statements with the definitions of the names in them, and of the names in those."""
        key = tuple(statement.node.id for statement in statements)
        if key not in self._conditions:
            found = {statement.node.id: statement for statement in statements}
            fresh = list(found.values())
            for _ in range(_MOST_HOPS):
                new = {one.node.id: one for one in self._definitions(fresh) if one.node.id not in found}
                found, fresh = found | new, list(new.values())[:_MOST_FOLLOWED]
            code = "\n".join(sorted({statement.code for statement in found.values()}))
            self._conditions[key] = Condition(code, any(map(_looks_around, found.values())))
        return self._conditions[key]

    def _definitions(self, users: Iterable[Guarded]) -> Iterator[Guarded]:
        for user in users:
            for name in sorted(user.names):
                here = self._statements(user.path).defining(name, user.node)
                yield from here
                for other in () if here else self._seen_from(user.path):
                    yield from self._statements(other).defining(name, user.node)

    def _files_seen_from(self, path: str) -> list[str]:
        """Returns the files that it imports, and those that it may use with no import."""
        folder, suffix = dirname(path), suffix_of(path)
        _, spelled = parse_symbols(suffix, encoded(self.text(path)))
        seen = self._resolver.imported(path, spelled) | {one for one in self._helpers if suffix_of(one) == suffix}
        if suffix == "go":
            seen |= {other for other in self._paths if other.endswith("_test.go") and dirname(other) == folder}
        return list(self._trees.read_all(self.tree, sorted(seen - {path})))

    @cached_property
    def _paths(self) -> list[str]:
        return list(filter(is_code, self._trees.paths(self.tree)))

    @cached_property
    def _resolver(self) -> ImportResolver:
        called = defaultdict(list)
        for path in self._paths:
            for name in last_names(path):
                called[name].append(path)
        return ImportResolver(called.__getitem__)


def _looks_around(statement: Guarded) -> bool:
    """Returns whether it asks about the surroundings, or follows a failed attempt at anything but an import."""
    if _WANTS_A_TERMINAL.search(statement.code):
        return False
    names = statement.names
    has_failed = statement.is_fallback or (statement.path.endswith(".go") and "err" in names)
    if has_failed and not any(map(_FINDS_INSTALLED.fullmatch, names)):
        return True
    return any(map(_LOOKS_AROUND.fullmatch, names))
