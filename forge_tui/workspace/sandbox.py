"""The system's sandbox, which is used only if a self-test shows that it confines."""

import os
import socket
import stat
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from shutil import which
from typing import Literal, NamedTuple

Right = Literal["read", "write", "hidden"]

_SELF_TEST = """
echo written > inside/mark
echo written > mark
cat secret
(: <> /dev/tcp/127.0.0.1/$0) && echo connected
echo finished
"""


class Confinement(NamedTuple):
    """Everything can be read and nothing written, except as `rights` say. Paths are real, and the deepest one wins."""

    rights: dict[Path, Right]
    private: Path  # Holds `tmp`, the command's temporary folder, and `blank`, which stands in for a hidden file.
    network: tuple[int, ...] = ()  # From `Sandbox.open_network`.
    host_loopback: bool = True  # Seatbelt has no loopback of its own to offer.


@dataclass(frozen=True)
class Sandbox:
    name: str = ""  # "bubblewrap", "seatbelt", or nothing when there is none.
    program: str = ""
    nsenter: str = ""  # With it, commands can share a network; without, each has one to itself.

    def open_network(self) -> tuple[int, ...]:
        """A network with only loopback in it. It lasts while these descriptors, or commands in it, do. Blocks."""
        if not self.nsenter:
            return ()
        words = [self.program, "--unshare-user", "--unshare-net", "--dev-bind", "/", "/", "/bin/sh", "-c"]
        pipe = subprocess.PIPE
        with subprocess.Popen([*words, "echo $$; read _"], env={}, stdin=pipe, stdout=pipe, stderr=pipe) as holder:
            pid = holder.stdout.readline().decode().strip() if holder.stdout else ""
            return tuple(os.open(f"/proc/{pid}/ns/{kind}", os.O_RDONLY) for kind in ("user", "net") if pid)

    def wrap(self, confinement: Confinement, folder: Path) -> list[str]:
        """The words to put before a command that starts in `folder`."""
        (confinement.private / "tmp").mkdir(parents=True, exist_ok=True)
        rights = sorted(confinement.rights.items(), key=lambda entry: len(entry[0].parts))
        if self.name == "seatbelt":
            return [self.program, *_seatbelt(rights, confinement)]
        words = [self.program, *_bubblewrap(rights, confinement.private), "--chdir", str(folder)]
        if not confinement.network:
            return [*words, "--"]
        user, net = (f"/proc/{os.getpid()}/fd/{descriptor}" for descriptor in confinement.network)
        return [self.nsenter, f"--user={user}", f"--net={net}", "--preserve-credentials", *words, "--share-net", "--"]

    def temporary_folder(self, private: Path) -> Path:
        """As a confined command sees it."""
        return private / "tmp" if self.name == "seatbelt" else Path("/tmp")


def find_sandbox() -> Sandbox:
    """Blocks for the self-test the first time."""
    name, program = ("seatbelt", which("sandbox-exec")) if sys.platform == "darwin" else ("bubblewrap", which("bwrap"))
    if not program or os.environ.get("FORGE_TUI_SANDBOX", "").strip().lower() == "off":
        return Sandbox()
    candidates = Sandbox(name, program, which("nsenter") or ""), Sandbox(name, program)
    return next(filter(_confines, candidates), Sandbox())


@cache
def _confines(sandbox: Sandbox) -> bool:
    """The one allowed write must land. A write beside it, a hidden file and a listener of ours must be out of reach."""
    network: tuple[int, ...] = ()
    try:
        network = sandbox.open_network()
        with tempfile.TemporaryDirectory() as name, socket.create_server(("127.0.0.1", 0)) as listener:
            folder = Path(name).resolve()
            (folder / "inside").mkdir()
            (folder / "secret").write_text("secret")
            rights: dict[Path, Right] = {folder: "read", folder / "inside": "write", folder / "secret": "hidden"}
            wrapper = sandbox.wrap(Confinement(rights, folder / "private", network, host_loopback=False), folder)
            done = subprocess.run(
                [*wrapper, "bash", "--norc", "-c", _SELF_TEST, str(listener.getsockname()[1])],
                cwd=folder,
                env={"PATH": os.environ.get("PATH", os.defpath)},
                input=b"",
                capture_output=True,
                start_new_session=True,
                timeout=20,
            )
            return done.stdout == b"finished\n" and list(folder.rglob("mark")) == [folder / "inside/mark"]
    except (OSError, subprocess.TimeoutExpired):
        return False
    finally:
        for descriptor in network:
            os.close(descriptor)


def _bubblewrap(rights: list[tuple[Path, Right]], private: Path) -> list[str]:
    """There is no --new-session: callers start one, and end its process group."""
    blank = private / "blank"
    blank.touch()
    words = ["--unshare-all", "--cap-drop", "ALL", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc"]
    words += ["--bind", str(private / "tmp"), "/tmp"]
    for path, right in rights:
        if right != "hidden":
            words += ["--bind-try" if right == "write" else "--ro-bind-try", str(path), str(path)]
        elif path != Path("/tmp") and (kind := _kind(path)):
            words += ["--tmpfs", str(path)] if kind == stat.S_IFDIR else ["--ro-bind", str(blank), str(path)]
    return words


def _kind(path: Path) -> int:
    """0 for what is gone or closed to the user, and so needs no hiding."""
    try:
        return stat.S_IFMT(path.stat().st_mode)
    except OSError:
        return 0


def _seatbelt(rights: list[tuple[Path, Right]], confinement: Confinement) -> list[str]:
    """The last rule that matches wins. Paths go in as parameters, so none can be read as part of the profile."""
    rules = [
        "(version 1) (allow default) (deny network*) (deny file-write*)",
        "(deny appleevent-send) (deny lsopen) (deny job-creation) (deny signal) (allow signal (target same-sandbox))",
        '(deny mach-lookup (global-name "com.apple.SecurityServer") (global-name "com.apple.dnssd.service"))',
        '(allow file-write* (regex #"^/dev/(null|zero|ptmx|stdout|stderr|dtracehelper|fd/[0-9]+)$"))',
    ]
    if confinement.host_loopback:
        rules += ['(allow network-bind network-inbound (local ip "localhost:*"))']
        rules += ['(allow network-outbound (remote ip "localhost:*"))']
    templates = {
        "read": "(allow file-read-data {0}) (deny file-write* {0})",
        "write": "(allow file-read-data file-write* network-bind network-outbound {0})",
        "hidden": "(deny file-read-data file-write* network-outbound {0})",
    }
    words = []
    for index, (path, right) in enumerate([*rights, (confinement.private / "tmp", "write")]):
        words += ["-D", f"PATH{index}={path}"]
        rules.append(templates[right].format(f'(subpath (param "PATH{index}"))'))
    return [*words, "-p", "\n".join(rules)]
