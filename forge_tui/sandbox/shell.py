"""Running shell commands: no terminal, no secrets, bounded output, and nothing left running."""

import asyncio
import os
import re
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from shutil import which
from typing import NamedTuple

from forge_tui.base.child_env import child_environment
from forge_tui.base.errors import ForgeError, Pause
from forge_tui.base.folders import state_folder
from forge_tui.base.git import Repo
from forge_tui.base.redaction.redactor import redactor_of
from forge_tui.base.redaction.secret_names import is_secret_name, is_secret_variable
from forge_tui.base.threads import in_thread, shielded
from forge_tui.sandbox.backend import Sandbox
from forge_tui.sandbox.background import BackgroundCommands
from forge_tui.sandbox.confinement import Confinement
from forge_tui.sandbox.grants import Resource, ResourceKind, ResourceList, names_of
from forge_tui.sandbox.network import PrivateNetwork
from forge_tui.sandbox.output_capture import OutputCapture
from forge_tui.sandbox.process_groups import ProcessGroups
from forge_tui.sandbox.process_namespace import ProcessNamespace
from forge_tui.sandbox.rights import SandboxRights, private_caches, private_lfs_store

MAX_COMMAND_BYTES = 120_000  # Linux takes no longer argument.
_MOST_LINES_TRIED = 20
_SHORTEST_SECRET = 6
_ORDINARY_WORD = re.compile(r"[a-z]+|[A-Z]+")
_PIPE_BYTES = 1024 * 1024
_UNATTENDED = {
    "CI": "1",
    "TERM": "dumb",
    "NO_COLOR": "1",
    **dict.fromkeys(("PAGER", "GIT_PAGER", "MANPAGER"), "cat"),
    **dict.fromkeys(("EDITOR", "VISUAL", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR"), "false"),
    "SSH_ASKPASS_REQUIRE": "never",
    "DEBIAN_FRONTEND": "noninteractive",
    "GIT_OPTIONAL_LOCKS": "0",
    "PIP_NO_INPUT": "1",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    "npm_config_update_notifier": "false",
    "PYTHONUNBUFFERED": "1",
    # A .pyc is matched by size and whole seconds, so a quick edit would run the old code.
    "PYTHONDONTWRITEBYTECODE": "1",
}
# In the sandbox these fail at once, and say why, instead of retrying for minutes.
_OFFLINE = {"CARGO_NET_OFFLINE": "true", "UV_OFFLINE": "1", "PIP_RETRIES": "1", "npm_config_fetch_retries": "0"}
_NOT_INHERITED = frozenset({"BASH_ENV", "CDPATH", "OLDPWD", "FORCE_COLOR", "GPG_TTY", "TMUX", "TMUX_PANE"})
_FOR_INSTALLERS = re.compile(r"(PIP|UV|POETRY|NPM|YARN|NODE_AUTH|CARGO_REGISTRIES)_.*|\w+_PROXY|GOPROXY", re.IGNORECASE)
_DENIED = re.compile(
    r"read-only file system|\bEROFS\b|network is unreachable|\bENETUNREACH\b|\bEAI_AGAIN\b|getaddrinfo ENOTFOUND"
    r"|temporary failure in name resolution|could(n't| not) resolve (host|proxy)|name or service not known"
    r"|nodename nor servname|failed to lookup address|dial (tcp|udp).*(lookup|:53)|operation not permitted"
    r"|but --offline was specified|network (connectivity is|was) disabled|you're using offline mode",
    re.IGNORECASE,
)
_NOT_FOUND = re.compile(r"no such file|\bENOENT\b|not found|not exist|cannot (find|open)", re.IGNORECASE)


class ShellResult(NamedTuple):
    """How a command ended. `exit_code` is None after a timeout. There is a `log` only if `output` had to be cut."""

    exit_code: int | None
    output: str
    seconds: float
    timed_out: bool = False
    log: Path | None = None


class SandboxAccess(NamedTuple):
    """What a command gets beyond the defaults. A `readable` path inside its root is not writable."""

    variables: Mapping[str, str] = {}
    writable: tuple[Path, ...] = ()
    readable: tuple[Path, ...] = ()
    installed: tuple[Path, ...] = ()  # The user's interpreters and `node_modules`, shown with all that they lead to.


class Shell:
    """Runs a repository's commands, with whatever is granted at the time.

    Each root has a /tmp and a network, so that the gate never meets the model's files or servers. Shells that are
    given the same `rights` look for the toolchains once between them.
    """

    def __init__(
        self,
        repo: Repo,
        sandbox: Sandbox,
        logs: Path,
        *,
        notes_refusals: bool = False,
        rights: SandboxRights | None = None,
    ) -> None:
        self.sandbox = sandbox
        self.logs = logs
        self.background = BackgroundCommands()
        self._repo = repo
        self._answers = ResourceList(repo.root)
        self._rights = rights or SandboxRights(repo)
        self._groups: ProcessGroups | None = None
        self._confinements: dict[Path, Confinement] = {}
        self._networks: dict[Path, PrivateNetwork] = {}
        self._notes_refusals = notes_refusals
        self._processes: dict[Path, ProcessNamespace] = {}
        self._changing = asyncio.Lock()
        self._held_pipes: set[int] = set()

    async def run(
        self,
        command: str,
        root: Path,
        *,
        timeout: float | None,
        subfolder: str = "",
        access: SandboxAccess = SandboxAccess(),  # noqa: B008
        confined: bool = True,
        read_only: bool = False,
        keep_children: bool = True,
        shares_processes: bool = False,
        on_output: Callable[[str], None] | None = None,
    ) -> ShellResult:
        """Runs a command until bash exits. With `keep_children`, what it left running goes on until `close`.

        Confined commands of one root that each `shares_processes` can see and kill one another.
        Pauses if the sandbox cannot start, since that says nothing about the command.
        """
        started = time.monotonic()
        folder = root / subfolder
        if problem := _unrunnable(command, folder):
            return ShellResult(126, problem, 0.0)
        grants = self.grants()
        granted = names_of(ResourceKind.VARIABLE, grants)
        variables = _inherited(granted, for_installers=not confined)
        redactor_of(self._repo.root).learn(_secret_values(granted))
        wrapper: list[str] = []
        async with self._changing:
            groups = self._groups = self._groups or _start_groups()
            if confined and self.sandbox.name:
                writable = access.writable if read_only else (root, *access.writable)
                access = access._replace(writable=writable)
                network = await self._network_of(root, groups.scratch)
                await network.forward([int(port) for port in names_of(ResourceKind.PORT, grants)])
                enter = await in_thread(self._enter_processes, root) if shares_processes else []
                wrapper, variables = await in_thread(self._confine, root, folder, access, variables, grants, enter)
        words = [*wrapper, _bash(), "--norc", "-c", "--", command]
        capture = OutputCapture(self.logs, redactor_of(self._repo.root), on_output)
        with self._piped_to(capture) as outlet:
            try:
                process = groups.start(words, folder, {**variables, **access.variables}, outlet)
            except OSError as error:
                return ShellResult(126, f"The command could not start: {error}", 0.0)
            exit_code = await groups.wait(process, timeout, keep_children=keep_children)
        output, log = capture.finish()
        if wrapper and exit_code and (problem := await in_thread(self.sandbox.start_problem, wrapper, output)):
            next_step = "Try again. If it lasts, FORGE_TUI_SANDBOX=off runs commands without a sandbox."
            raise Pause("environment", f"The sandbox could not start, so nothing ran. {problem}", next_step)
        return ShellResult(exit_code, output, time.monotonic() - started, exit_code is None, log)

    def grants(self) -> frozenset[Resource]:
        """Returns what its commands are given now."""
        return self.sandbox.preset | self._answers.read()

    def temporary_file(self, root: Path, path: Path) -> Path | None:
        """Returns where the file really is that the root's confined commands have at `path` in their /tmp, if any."""
        if root not in self._confinements:
            return None
        private = self._confinements[root].private
        seen_as = self.sandbox.temporary_folder(private)
        if not path.is_relative_to(seen_as):
            return None
        real = Path(os.path.realpath(private / "tmp" / path.relative_to(seen_as)))
        return real if real.is_relative_to(private / "tmp") and real.is_file() else None

    def redact(self, text: str) -> str:
        """Returns text that a command wrote to a file with its secrets hidden, as they are in its output."""
        return redactor_of(self._repo.root).hide(text)

    def refused_ports(self) -> list[int]:
        """Returns the local ports at which confined commands have found nothing, if it `notes_refusals`."""
        return sorted({port for network in self._networks.values() for port in network.refused_ports()})

    async def close(self) -> None:
        """Ends what commands left in the background. The shell can be used again."""
        await self.background.stop_all()
        async with self._changing:
            groups, self._groups = self._groups, None
            self._confinements.clear()
            namespaces, self._processes = self._processes, {}
            while self._networks:
                await shielded(self._networks.popitem()[1].close())
            for pipe in list(self._held_pipes):
                self._close_pipe(pipe)
        if groups:
            await groups.close()
        for namespace in namespaces.values():  # Last, so that each process has been asked to end first.
            await in_thread(namespace.close)

    async def _network_of(self, root: Path, scratch: Path) -> PrivateNetwork:
        """Returns the root's network. The first call makes it, and the root's private folder."""

        def open_network() -> None:
            self._networks[root] = network = PrivateNetwork(self.sandbox.open_network())
            self._confinements[root] = Confinement({}, scratch / str(len(self._confinements)), network.descriptors)

        if root not in self._networks:
            await in_thread(open_network)
            if self._notes_refusals:
                await self._networks[root].watch()
        return self._networks[root]

    def _enter_processes(self, root: Path) -> list[str]:
        """Returns the words that enter the root's process namespace, which the first call makes. Blocks."""
        network = self._confinements[root].network
        if not network:
            return []
        if root not in self._processes:
            self._processes[root] = self.sandbox.open_processes(network, _bash())
        return self._processes[root].enter

    def _confine(
        self,
        root: Path,
        folder: Path,
        access: SandboxAccess,
        inherited: dict[str, str],
        grants: Collection[Resource],
        enter_processes: list[str],
    ) -> tuple[list[str], dict[str, str]]:
        """Returns the words to put before a command, and its variables."""
        base, readable = self._confinements[root], (self.logs, *access.readable)
        confinement = self._rights.confine(base, root, access.writable, readable, access.installed, grants)
        wrapper = self.sandbox.wrap(confinement, folder.resolve(), enter_processes)
        temporary = self.sandbox.temporary_folder(confinement.private)
        variables = inherited | _OFFLINE | private_caches(confinement.private, temporary)
        variables.pop("GIT_CONFIG_GLOBAL", None)  # Its settings are in the stand-in for ~/.gitconfig.
        if confinement.rights[self._repo.common_dir.resolve()] != "write":
            variables |= private_lfs_store(self._repo, temporary, inherited)
        return wrapper, variables | self.sandbox.variables(confinement, inherited)

    @contextmanager
    def _piped_to(self, capture: OutputCapture) -> Iterator[int]:
        """Yields a pipe that is read until the block ends, however long a background child holds on to it."""
        pipe, outlet = os.pipe()
        os.set_blocking(pipe, False)
        loop = asyncio.get_running_loop()
        loop.add_reader(pipe, _read, pipe, capture.add, loop.remove_reader)
        try:
            yield outlet
        finally:
            os.close(outlet)
            _read(pipe, capture.add, loop.remove_reader)
            # A background child must neither block on a full pipe nor die of a closed one.
            self._held_pipes.add(pipe)
            loop.add_reader(pipe, _read, pipe, len, self._close_pipe)

    def _close_pipe(self, pipe: int) -> None:
        asyncio.get_running_loop().remove_reader(pipe)
        self._held_pipes.remove(pipe)
        os.close(pipe)


def shows_sandbox_denial(output: str) -> bool:
    """Whether the output shows a denied network, a denied write, or a file that the sandbox hides."""
    return bool(_DENIED.search(output) or file_hidden_by_sandbox(output))


def file_hidden_by_sandbox(output: str) -> str:
    """Returns a file in HOME that a confined command did not find although it is there, or nothing."""
    home = f"{Path.home()}/"
    lines = [line for line in output.split("\n") if home in line and _NOT_FOUND.search(line)][:_MOST_LINES_TRIED]
    for line in lines:
        # In `PROGRAM: FILE: not found` and the like, the last path is the one that was missed.
        path = home + re.split(r"""["'`:,)]|\s(?:was|is|does|not)\b""", line.rpartition(home)[2])[0].strip()
        if path != home and not Path(path).is_relative_to(state_folder()) and os.access(path, os.F_OK):
            return path
    return ""


def _read(pipe: int, take: Callable[[bytes], object], at_end: Callable[[int], object]) -> None:
    with suppress(BlockingIOError):
        if chunk := os.read(pipe, _PIPE_BYTES):
            take(chunk)
        else:
            at_end(pipe)


@cache
def _bash() -> str:
    return which("bash") or "bash"


def _start_groups() -> ProcessGroups:
    try:
        return ProcessGroups()
    except FileNotFoundError as error:
        raise ForgeError(f"Commands cannot run: {error}.", "Check that bash is on PATH and TMPDIR exists.") from error


def _unrunnable(command: str, folder: Path) -> str:
    if re.search("[\0\ud800-\udfff]", command):
        return "The command holds a NUL byte or invalid Unicode, so it cannot run."
    if len(command.encode()) > MAX_COMMAND_BYTES:
        return f"The command is longer than {MAX_COMMAND_BYTES:,} bytes. Put it in a file and run that."
    return "" if folder.is_dir() else f"The folder {folder} does not exist."


def _secret_values(names: Collection[str]) -> list[str]:
    """Returns the values of these secret variables, but for short ones and words, which ordinary text has too."""
    values = [os.environ[name] for name in names if name in os.environ and is_secret_name(name)]
    return [value for value in values if len(value) >= _SHORTEST_SECRET and not _ORDINARY_WORD.fullmatch(value)]


def _inherited(granted: Collection[str], *, for_installers: bool) -> dict[str, str]:
    """Returns the variables to pass on.

    Installers keep their credentials: without them they would fetch a private package's name from a public index.
    """
    variables = {
        name: value
        for name, value in child_environment().items()
        if name not in _NOT_INHERITED
        if name in granted
        or not is_secret_variable(name, value)
        or (for_installers and _FOR_INSTALLERS.fullmatch(name))
    }
    # Without SHELL, bash asks the user database for it, which may be on the network.
    variables.setdefault("SHELL", _bash())
    return variables | _UNATTENDED
