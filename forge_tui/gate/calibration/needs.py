"""Works out which tests lack something that is withheld, from what a run did and said. Calls block."""

import re
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import PurePosixPath

from forge_tui.base.git import Git
from forge_tui.base.lock_files import LOCK_FILES
from forge_tui.base.redaction.secret_names import is_secret_path
from forge_tui.ecosystems.runners.run import test_file
from forge_tui.ecosystems.syntax import test_source
from forge_tui.gate.calibration.conditions import Condition
from forge_tui.gate.calibration.withheld import Withheld, read_text
from forge_tui.journal.evidence import CheckResult
from forge_tui.sandbox.grants import Resource, ResourceKind, names_of

Needs = dict[str, set[Resource]]
_ABOUT_A_CONNECTION = re.compile(r"connect|refused|ECONN|reachable|socket|\bdial\b|fetch failed", re.IGNORECASE)
_NO_SUCH_FILE = re.compile(r"No such file or directory\s*$|ENOENT\s*$")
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

    def of_skips(self, tests: Mapping[str, Condition], failures: Needs) -> Needs:
        """Returns what each of these was skipped or left out for, if it is withheld."""
        needs = {test: self._of_skip(test, condition) for test, condition in tests.items()}
        # A connection that nothing else accounts for may have decided any skip.
        unclaimed = self._refused.difference(*needs.values(), *failures.values())
        return {test: lacks or unclaimed for test, lacks in needs.items() if lacks or unclaimed}

    def with_services(self, needed: Collection[Resource]) -> set[Resource]:
        """Adds the servers that these files and variables name. An address is of no use without its server."""
        named = self._withheld.named_in(self._withheld.contents(needed))
        return {*needed, *_without_socket_ports({one for one in named if one.is_service}, needed)}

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
        found |= self._folders_in(text)
        if "dotenv" in text.lower():
            found |= {Resource(ResourceKind.FILE, path) for path in withheld.defined}
        settings = withheld.contents({*found, *needed})
        found |= {one for one in withheld.named_in(settings) if one.is_service}
        found = _without_socket_ports(found, needed) | self._refused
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

    def _of_skip(self, test: str, condition: Condition) -> set[Resource]:
        if lacks := self._of_failure(test):
            return lacks
        path = test_file(test)
        code = condition.code or test_source(test, path, self._text_of(path))
        return self._named_in(code) | (self._folders_in(code) if condition.looks_around else set())

    def _folders_in(self, text: str) -> set[Resource]:
        return {Resource(ResourceKind.FILE, path) for path in self._withheld.folders if _names_folder(text, path)}

    def _project_lines(self, words: list[str]) -> str:
        """Returns the lines of the project's code, settings and example files that hold one of the words."""
        patterns = [f"-e{word}" for word in words]
        found = Git(self._withheld.root).run(
            "grep", "-I", "-i", "-F", "-z", "--no-color", "--no-line-number", *patterns
        )
        rows = (row.partition("\0") for row in found.stdout.decode(errors="replace").split("\n"))
        return "\n".join(line for path, _, line in rows if len(line) < _LONGEST_LINE and _is_run_by_tests(path))


def _without_socket_ports(found: set[Resource], needed: Collection[Resource]) -> set[Resource]:
    """PostgreSQL's socket is named after its port, so that port is given even where TCP is not used."""
    suffixes = {PurePosixPath(path).suffix for path in names_of(ResourceKind.SOCKET, {*found, *needed})}
    return {one for one in found if f".{one.name}" not in suffixes}


def _holds_settings(path: str, withheld: Withheld) -> bool:
    """Whether a file is worth offering on a mention alone. Projects also name their logs and production settings."""
    return path in withheld.defined or (is_secret_path(path) and ".env" not in path)


def _names_folder(text: str, path: str) -> bool:
    return bool(re.search(rf"""["'/]{re.escape(PurePosixPath(path).name)}["'/]""", text))


def _is_run_by_tests(path: str) -> bool:
    name = PurePosixPath(path).name
    return not _NOT_RUN_BY_TESTS.search(path) and name not in LOCK_FILES and not name.endswith("ignore")
