"""Works out which tests lack something that is withheld, from what a run did and said. Calls block."""

import re
from collections.abc import Collection
from functools import cache, cached_property
from pathlib import PurePosixPath

from forge_tui.base.git import Git
from forge_tui.base.lock_files import LOCK_FILES
from forge_tui.base.redaction.secret_names import is_secret_path
from forge_tui.ecosystems.roles import Role, classify, is_code
from forge_tui.ecosystems.runners.run import test_file
from forge_tui.ecosystems.syntax import test_source
from forge_tui.gate.calibration.withheld import Withheld, read_text
from forge_tui.journal.evidence import CheckResult
from forge_tui.sandbox.grants import Resource, ResourceKind, names_of

Needs = dict[str, set[Resource]]
_ABOUT_A_CONNECTION = re.compile(r"connect|refused|ECONN|reachable|socket|\bdial\b|fetch failed", re.IGNORECASE)
_NO_SUCH_FILE = re.compile(r"No such file or directory\s*$|ENOENT\s*$")
_SKIPS = re.compile(r"skip|assume|pending", re.IGNORECASE)
_LINES_AROUND_A_SKIP = 4
_NOT_RUN_BY_TESTS = re.compile(r"(^|/)(\.[^/]+|docs?|scripts?|examples?|deploy\w*)/|\.(md|rst|svg|map)$")
_HAS_ADDRESS = re.compile(r"://\S*(:\d{2,5}\b|host=/)|port\W{1,4}\d")
_LONGEST_LINE = 400
# Drivers go to these ports, and read these variables, without a project ever naming them.
_DEFAULTS = {
    5432: (("postgres", "psycopg", "asyncpg", '"pg"', "pgx", "lib/pq"), "PGPASSWORD"),
    3306: (("mysql", "mariadb"), "MYSQL_PWD"),
    6379: (("redis", "valkey"), "REDISCLI_AUTH"),
    27017: (("mongo",), ""),
    11211: (("memcache",), ""),
    5672: (("amqp", "rabbitmq"), ""),
}


class NeedFinder:
    """Sets one run's failures and skips against what is withheld."""

    def __init__(self, withheld: Withheld, result: CheckResult) -> None:
        self._withheld, self._result = withheld, result
        self._refused = withheld.at_ports(result.refused_ports)
        self._named_in = cache(withheld.named_in)
        self._text_of = cache(lambda path: read_text(withheld.root / path) if path else "")

    def of_failures(self, tests: Collection[str]) -> Needs:
        """Returns what each of these lacks, if anything. The check's name stands for a run with no report."""
        needs = {test: self._of_failure(test) for test in tests}
        return {test: lacks for test, lacks in needs.items() if lacks}

    def of_skips(self, tests: Collection[str], failures: Needs) -> Needs:
        """Returns what each of these was skipped for, if it is withheld."""
        needs = {test: self._of_skip(test) for test in tests}
        # A connection that nothing else accounts for may have decided any skip.
        unclaimed = self._refused.difference(*needs.values(), *failures.values())
        return {test: lacks or unclaimed for test, lacks in needs.items() if lacks or unclaimed}

    def suspects(self, needed: Collection[Resource]) -> set[Resource]:
        """Returns what else the run reached for or the project names. One lack often hides the next."""
        withheld = self._withheld
        words = [*withheld.variables, *(PurePosixPath(path).name for path in withheld.files if is_secret_path(path))]
        words += [name for defined in withheld.defined.values() for name in defined]
        words += [*map(str, withheld.ports), *withheld.sockets, "dotenv"]
        words += [driver for drivers, _ in _DEFAULTS.values() for driver in drivers]
        words += [PurePosixPath(path).name for path in withheld.folders]
        text = self._project_lines(words)
        named = withheld.named_in(text)
        found = {one for one in named if one.kind is not ResourceKind.FILE or _holds_settings(one.name, withheld)}
        found |= {Resource(ResourceKind.FILE, path) for path in withheld.folders if _names_folder(text, path)}
        if "dotenv" in text.lower():
            found |= {Resource(ResourceKind.FILE, path) for path in withheld.defined}
        settings = withheld.contents({*found, *needed})
        found |= {one for one in withheld.named_in(settings) if one.is_service}
        # PostgreSQL's socket is named after its port, so that port is given even where TCP is not used.
        suffixes = {PurePosixPath(path).suffix for path in names_of(ResourceKind.SOCKET, {*found, *needed})}
        found = {one for one in found if f".{one.name}" not in suffixes} | self._refused
        found |= self._defaults(f"{text}\n{settings}")
        if not needed and not self._refused and all(one.kind is ResourceKind.PORT for one in found):
            return set()  # Nothing kept the tests from trying these ports, and they did not.
        return found.difference(needed)

    def _defaults(self, text: str) -> set[Resource]:
        """Returns the usual port of each driver that the text names without an address, and its variable."""
        found, lines = set[Resource](), text.lower().split("\n")
        for port, (drivers, variable) in _DEFAULTS.items():
            mentions = [line for line in lines if any(driver in line for driver in drivers)]
            if mentions and not any(map(_HAS_ADDRESS.search, mentions)):
                found |= self._withheld.at_ports([port])
            if mentions and variable in self._withheld.variables:
                found.add(Resource(ResourceKind.VARIABLE, variable))
        return found

    def _of_failure(self, test: str) -> set[Resource]:
        is_whole_check = test == self._result.check.name
        error = self._result.output if is_whole_check else self._result.errors.get(test, "")
        lacks = self._named_in(error)
        if any(lack.is_service for lack in lacks):
            return lacks
        if is_whole_check:
            return lacks | self._refused
        if self._refused and _ABOUT_A_CONNECTION.search(error):
            return lacks | self._refused
        if not lacks and (_ABOUT_A_CONNECTION.search(error) or _NO_SUCH_FILE.search(error)):
            # The system's error for a hidden socket has no path in it.
            return {one for one in self._named_in(self._text_of(test_file(test))) if one.kind is ResourceKind.SOCKET}
        return lacks

    def _of_skip(self, test: str) -> set[Resource]:
        if lacks := self._of_failure(test):
            return lacks
        path = test_file(test)
        text = self._text_of(path)
        own = self._named_in(test_source(test, path, text) if text else "")
        nearby = self._named_in(_skip_conditions(text)) | self._in_shared_conditions
        return own | set(filter(self._withheld.can_grant, nearby))

    @cached_property
    def _in_shared_conditions(self) -> set[Resource]:
        """What the tests' helpers and set-up name where they decide to skip."""
        paths = Git(self._withheld.root).fields("ls-files", "-z")
        shared = [path for path in paths if is_code(path) and classify(path) in (Role.TEST_SUPPORT, Role.RUNNER_CONFIG)]
        return self._named_in("\n".join(_skip_conditions(self._text_of(path)) for path in shared))

    def _project_lines(self, words: list[str]) -> str:
        """Returns the lines of the project's code, settings and example files that hold one of the words."""
        patterns = [f"-e{word}" for word in words]
        found = Git(self._withheld.root).run(
            "grep", "-I", "-i", "-F", "-z", "--no-color", "--no-line-number", *patterns
        )
        rows = (row.partition("\0") for row in found.stdout.decode(errors="replace").split("\n"))
        return "\n".join(line for path, _, line in rows if len(line) < _LONGEST_LINE and _is_run_by_tests(path))


def _holds_settings(path: str, withheld: Withheld) -> bool:
    """Whether a file is worth offering on a mention alone. Projects also name their logs and production settings."""
    return path in withheld.defined or (is_secret_path(path) and ".env" not in path)


def _names_folder(text: str, path: str) -> bool:
    return bool(re.search(rf"""["'/]{re.escape(PurePosixPath(path).name)}["'/]""", text))


def _is_run_by_tests(path: str) -> bool:
    name = PurePosixPath(path).name
    return not _NOT_RUN_BY_TESTS.search(path) and name not in LOCK_FILES and not name.endswith("ignore")


def _skip_conditions(text: str) -> str:
    """Returns the lines that may decide a skip: those around one, and those at the top level of its file."""
    lines = text.split("\n")
    skips = [number for number, line in enumerate(lines) if _SKIPS.search(line)]
    near = {number + step for number in skips for step in range(-_LINES_AROUND_A_SKIP, _LINES_AROUND_A_SKIP)}
    return "\n".join(line for number, line in enumerate(lines) if skips and (number in near or line[:1].strip()))
