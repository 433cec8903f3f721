"""The system's sandbox, which is used only if a self-test shows that it confines and that real tools work in it."""

import os
import stat
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from shutil import which

from forge_tui.base.text import one_line
from forge_tui.prefs.schema import Prefs
from forge_tui.sandbox import probe, seatbelt
from forge_tui.sandbox.confinement import Confinement, PathRight, scratch_parent
from forge_tui.sandbox.grants import Resource, ResourceList, granted_by
from forge_tui.sandbox.process_namespace import UNSHARE_ALL_BUT_PROCESSES, ProcessNamespace


@dataclass(frozen=True)
class Sandbox:
    """Turns a confinement into the words and variables that enforce it."""

    name: str = ""  # "bubblewrap", "seatbelt", or nothing when there is none.
    program: str = ""
    nsenter: str = ""  # With it, commands can share a network; without, each has one to itself.
    problem: str = ""  # Why there is none, as sentences for the person, unless they turned it off.
    preset: frozenset[Resource] = frozenset()  # What the preferences grant.

    def grants(self, root: Path) -> frozenset[Resource]:
        """Returns what commands of this repository are given now, by preferences or by the user's answers."""
        return self.preset | ResourceList(root).read()

    def open_network(self) -> tuple[int, ...]:
        """Opens a network that has only loopback, and lasts while the descriptors or commands in it do. Blocks."""
        if not self.nsenter:
            return ()
        words = [self.program, "--unshare-user", "--unshare-net", "--dev-bind", "/", "/", "/bin/sh", "-c"]
        pipe = subprocess.PIPE
        with subprocess.Popen([*words, "echo $$; read _"], env={}, stdin=pipe, stdout=pipe, stderr=pipe) as holder:
            pid = holder.stdout.readline().decode().strip() if holder.stdout else ""
            return tuple(os.open(f"/proc/{pid}/ns/{kind}", os.O_RDONLY) for kind in ("user", "net") if pid)

    def open_processes(self, network: tuple[int, ...], bash: str) -> ProcessNamespace:
        """Opens a process namespace for commands in a network from `open_network`. Blocks."""
        return ProcessNamespace(self.program, self.nsenter, bash, self._enter_network(network))

    def _enter_network(self, network: tuple[int, ...]) -> list[str]:
        user, net = (f"/proc/{os.getpid()}/fd/{descriptor}" for descriptor in network)
        return [self.nsenter, f"--user={user}", f"--net={net}", "--preserve-credentials"]

    def wrap(self, confinement: Confinement, folder: Path, enter_processes: Sequence[str] = ()) -> list[str]:
        """Returns the words to put before a command that starts in `folder`. Blocks."""
        (confinement.private / "tmp").mkdir(parents=True, exist_ok=True)
        rights = sorted(confinement.rights.items(), key=lambda entry: len(entry[0].parts))
        if self.name == "seatbelt":
            return [self.program, *seatbelt.arguments(rights, confinement.private, folder)]
        words = [*_bubblewrap(rights, confinement), "--chdir", str(folder), "--"]
        if not confinement.network:
            return [self.program, "--unshare-all", *words]
        unshare = UNSHARE_ALL_BUT_PROCESSES if enter_processes else ("--unshare-all", "--share-net")
        return [*self._enter_network(confinement.network), *enter_processes, self.program, *unshare, *words]

    def start_problem(self, wrapper: Sequence[str], output: str) -> str:
        """Returns why `wrapper` cannot start any command, or nothing if the failure was the command's own. Blocks."""
        # The sandbox's programs exit as a command might. Their prefix only says when a trial is worth its time.
        if not output.startswith(("bwrap: ", "nsenter: ", "sandbox-exec: ")):
            return ""
        words = [*wrapper, "/bin/sh", "-c", ":"]
        trial = subprocess.run(words, env={}, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        return f"{one_line(output, 400)}." if trial.returncode else ""

    def temporary_folder(self, private: Path) -> Path:
        """Returns the temporary folder as a confined command sees it."""
        return private / "tmp" if self.name == "seatbelt" else Path("/tmp")

    def variables(self, confinement: Confinement, inherited: Mapping[str, str]) -> dict[str, str]:
        """Returns the variables that this sandbox needs a command to have. Blocks."""
        own = seatbelt.variables(confinement, inherited) if self.name == "seatbelt" else {}
        return own | {"TMPDIR": str(self.temporary_folder(confinement.private))}


def find_sandbox(prefs: Prefs | None = None) -> Sandbox:
    """Returns the system's sandbox, with what `prefs` grant. Blocks for the self-test the first time."""
    found = _working_sandbox()
    return replace(found, preset=granted_by(prefs)) if prefs else found


def _working_sandbox() -> Sandbox:
    if os.environ.get("FORGE_TUI_SANDBOX", "").strip().lower() == "off":
        return Sandbox()
    name, command = ("seatbelt", "sandbox-exec") if sys.platform == "darwin" else ("bubblewrap", "bwrap")
    program = which(command)
    if not program:
        advice = " Install the bubblewrap package." if name == "bubblewrap" else ""
        return Sandbox(problem=f"`{command}` is not on PATH.{advice}")
    plain = Sandbox(name, program)
    nsenter = which("nsenter") if name == "bubblewrap" else None
    for candidate in [Sandbox(name, program, nsenter), plain] if nsenter else [plain]:
        if not _self_test(candidate):
            return candidate
    return Sandbox(problem=f"{name.capitalize()} failed its self-test: {_self_test(plain)}")


@cache
def _self_test(sandbox: Sandbox) -> str:
    """Returns what is wrong with the sandbox, or nothing."""
    network: tuple[int, ...] = ()
    try:
        network = sandbox.open_network()
        with tempfile.TemporaryDirectory(prefix="forge-tui-", dir=scratch_parent()) as name:
            folder = Path(name).resolve()
            confinement = Confinement(probe.create_probe_files(folder), folder / "0", network)
            wrapper, variables = sandbox.wrap(confinement, folder), sandbox.variables(confinement, {})
            return probe.run_probe(wrapper, folder, variables, own_loopback=sandbox.name == "bubblewrap")
    except subprocess.TimeoutExpired as error:
        return f"it did not finish within {error.timeout:.0f} seconds."
    except OSError as error:
        return f"{error}."
    finally:
        for descriptor in network:
            os.close(descriptor)


def _bubblewrap(rights: list[tuple[Path, PathRight]], confinement: Confinement) -> list[str]:
    """Returns the arguments of bwrap. There is no --new-session: callers start one, and end its process group."""
    blank = confinement.private / "blank"
    blank.touch()
    words = ["--cap-drop", "ALL", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    words += ["--bind", str(confinement.private / "tmp"), "/tmp"]
    sealed = []
    for path, right in rights:
        if right != "hidden":
            words += ["--bind-try" if right == "write" else "--ro-bind-try", str(path), str(path)]
        elif path != Path("/tmp") and (kind := _kind(path)):
            words += ["--tmpfs", str(path)] if kind == stat.S_IFDIR else ["--ro-bind", str(blank), str(path)]
            sealed += ["--remount-ro", str(path)] if path in confinement.sealed else []
    for link, target in confinement.links.items():
        # /tmp lasts from one command to the next, and so does a link that was made in it.
        in_tmp = link.is_relative_to("/tmp") and (confinement.private / link.relative_to("/")).is_symlink()
        words += [] if in_tmp else ["--symlink", target, str(link)]
    for path, copy in confinement.write_stand_ins().items():
        words += ["--ro-bind", str(copy), str(path)]
    return words + sealed


def _kind(path: Path) -> int:
    """Returns the file's type, or 0 if it is gone or closed to the user, and so needs no hiding."""
    try:
        return stat.S_IFMT(path.stat().st_mode)
    except OSError:
        return 0
