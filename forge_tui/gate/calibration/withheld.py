"""What this machine has that a repository's commands lack, and which of it a text names. Calls block."""

import os
import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path, PurePosixPath
from posixpath import basename, dirname

from forge_tui.base.child_env import child_environment
from forge_tui.base.errors import ForgeError
from forge_tui.base.files import is_within, read_document
from forge_tui.base.git import Git, Repo
from forge_tui.base.redaction.secret_names import is_secret_path, is_secret_variable
from forge_tui.ecosystems.environment.inventory import take_inventory
from forge_tui.ecosystems.roles import is_code, is_run_record
from forge_tui.prefs.schema import Prefs
from forge_tui.sandbox.backend import Sandbox
from forge_tui.sandbox.grants import Resource, ResourceKind, names_of
from forge_tui.sandbox.listeners import listening_ports, listening_sockets

_PORT = re.compile(
    r"(?:localhost|127\.0\.0\.1|0\.0\.0\.0|::1|(?:\b|_|pg)port\b)[^\w\n]{1,8}(?:int = )?(\d{2,5})\b", re.IGNORECASE
)
_PATH = re.compile(r"[\w./@+-]{2,200}")
_NAME = re.compile(r"\b[A-Za-z]\w*_\w+")
# A name such as PORT is a common word too, so it counts only where it is looked up.
_LOOKED_UP = re.compile(r"""(?:["'`$]|\$\{|\benv\.)([A-Z][A-Z0-9]+)\b""")
_DEFINITION = re.compile(r"^(?:export +)?([A-Za-z_]\w*) *=", re.MULTILINE)
_NOT_FOR_TESTS = re.compile(r"prod|staging|live|bak|old", re.IGNORECASE)
_SHARED_FOLDERS = ("/tmp", "/run", "/var/tmp", "/private/tmp")
_NOT_DATA = re.compile(
    r"(?:^|/)(?:\.[^/]*|__pycache__|[^/]*\.egg-info|\w*cache|dist|build|out|lib|bin|target|vendor|node_modules|coverage"
    r"|htmlcov|logs?|te?mp)(?:/|$)"
)
_MOST_PATHS = 2000


class Withheld:
    """A survey of the local servers, secret variables and ignored files that are not granted."""

    def __init__(self, repo: Repo, prefs: Prefs, sandbox: Sandbox) -> None:
        self.root, self._sandbox = repo.root, sandbox
        self._granted = sandbox.grants(repo.root)
        self._passed_on = child_environment()
        self._listening = listening_ports() if sandbox.name == "bubblewrap" else set()  # Seatbelt leaves loopback open.
        self.ports = {port for port in self._listening if Resource(ResourceKind.PORT, str(port)) not in self._granted}
        self.sockets = set(map(os.path.realpath, listening_sockets())) if sandbox.name else set()
        self.variables = {
            name
            for name, value in os.environ.items()
            if is_secret_variable(name, value) and Resource(ResourceKind.VARIABLE, name) not in self._granted
        }
        inventory = take_inventory(repo.root, prefs.worktree.copy)
        self._copied = {*inventory.copies, *names_of(ResourceKind.FILE, self._granted)}
        self._ignored = {path for path in inventory.ignored if path.isprintable()}
        self.files = {path for path in self._ignored if self._is_absent_file(path)}
        self.defined = {path: self._variables_defined_in(path) for path in self.files if _is_env_file(path)}

    @cached_property
    def folders(self) -> set[str]:
        """The ignored folders that may hold data, such as collected static files. Builds hold the old code instead."""
        found = {path for path in self._ignored if (self.root / path).is_dir()}
        parents = {dirname(path) for path in self._ignored if not _NOT_DATA.search(path)} - {""}
        # A tracked `.gitignore` or `.keep` makes git list a folder's files one by one.
        tracked = [path for path in Git(self.root).fields("ls-files", "-z") if not basename(path).startswith(".")]
        found |= parents.difference(str(folder) for path in tracked for folder in PurePosixPath(path).parents)
        found = {path for path in found if not _NOT_DATA.search(path) and not is_within(path, self._copied)}
        return {path for path in found if not is_within(dirname(path), found) and _is_small(self.root / path)}

    @cached_property
    def data(self) -> set[Resource]:
        """The ignored files and folders that tests could read, such as compiled translations. None is secret."""
        files = {path for path in self.files if not (_NOT_DATA.search(path) or is_within(path, self.folders))}
        files = {path for path in files if not (is_code(path) or is_secret_path(path) or is_run_record(path))}
        return {Resource(ResourceKind.FILE, path) for path in files | self.folders}

    def can_grant(self, resource: Resource) -> bool:
        """Whether a grant would work. A provider's key is never passed on, and forwarding needs `nsenter`."""
        if resource.kind is ResourceKind.PORT:
            return bool(self._sandbox.nsenter) and int(resource.name) in self.ports
        return resource.kind is not ResourceKind.VARIABLE or resource.name in self._passed_on

    def is_down(self, resource: Resource) -> bool:
        """Whether this is a granted port where nothing listens now."""
        is_forwarded = resource.kind is ResourceKind.PORT and resource in self._granted and self._sandbox.nsenter
        return bool(is_forwarded) and int(resource.name) not in self._listening

    def at_ports(self, ports: Iterable[int]) -> set[Resource]:
        """Returns those of the ports that are withheld, or granted and down."""
        found = {Resource(ResourceKind.PORT, str(port)) for port in ports}
        return {port for port in found if int(port.name) in self.ports or self.is_down(port)}

    def named_in(self, text: str) -> set[Resource]:
        """Returns what the text names. To name a variable is also to name the ignored file that defines it."""
        paths = list(dict.fromkeys(path.rstrip("./") for path in _PATH.findall(text) if "." in path or "/" in path))
        # Libraries for settings report a missing variable in lower case.
        names = {*map(str.upper, _NAME.findall(text)), *_NAME.findall(text), *_LOOKED_UP.findall(text)}
        files = self._files_among(paths[:_MOST_PATHS])
        files |= {path for path, defined in self.defined.items() if not defined.isdisjoint(names - self.variables)}
        return {
            *self.at_ports(map(int, _PORT.findall(text))),
            *(Resource(ResourceKind.SOCKET, path) for path in self._sockets_among(paths[:_MOST_PATHS])),
            *(Resource(ResourceKind.VARIABLE, name) for name in names & self.variables),
            *(Resource(ResourceKind.FILE, path) for path in files),
        }

    def contents(self, resources: Collection[Resource]) -> str:
        """Returns these variables' values and these files' text, to be searched and never shown."""
        values = [f"{name}={os.environ[name]}" for name in names_of(ResourceKind.VARIABLE, resources)]
        texts = [read_text(self.root / path) for path in names_of(ResourceKind.FILE, resources)]
        return "\n".join([*values, *texts])

    def _sockets_among(self, paths: list[str]) -> set[str]:
        """Returns the sockets with these paths, and those directly in these folders."""
        if not self._sandbox.name:
            return set()
        real = {os.path.realpath(path) for path in paths if path.startswith("/")}
        folders = real.difference(_SHARED_FOLDERS)
        found = {path for path in real if os.access(path, os.F_OK) and Path(path).is_socket()}
        found |= {path for path in self.sockets if str(Path(path).parent) in folders}
        granted = names_of(ResourceKind.SOCKET, self._granted)
        return found - {os.path.realpath(Path(path).expanduser()) for path in granted}

    def _files_among(self, paths: list[str]) -> set[str]:
        """Returns the ignored files with these names, and data in ignored folders with these paths."""
        names = {PurePosixPath(path).name for path in paths}
        found = {path for path in self.files if PurePosixPath(path).name in names}
        inside = {os.path.normpath(path) for path in paths if is_within(os.path.normpath(path), self._ignored)}
        # Code in an ignored folder was built from the old sources.
        return found | {path for path in inside if self._is_absent_file(path) and not is_code(path)}

    def _is_absent_file(self, path: str) -> bool:
        return not is_within(path, self._copied) and os.path.isfile(self.root / path)  # noqa: PTH113

    def _variables_defined_in(self, path: str) -> set[str]:
        """Returns those that commands do not get from the user's shell anyway."""
        inherited = self._passed_on.keys() - self.variables
        return set(_DEFINITION.findall(read_text(self.root / path))) - inherited


def _is_small(folder: Path) -> bool:
    """Returns whether it has something in it, and little enough to copy for each run."""
    return 0 < len(list(islice(folder.rglob("*"), _MOST_PATHS))) < _MOST_PATHS


def _is_env_file(path: str) -> bool:
    name = PurePosixPath(path).name
    return is_secret_path(path) and ".env" in name and name != ".envrc" and not _NOT_FOR_TESTS.search(name)


def read_text(path: Path) -> str:
    """Returns a file's text, or nothing if it has none."""
    with suppress(OSError, ForgeError):
        if path.is_file():
            return read_document(path)
    return ""
