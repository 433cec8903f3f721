"""The self-test's commands, and what their outcome says about a sandbox."""

import os
import socket
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from forge_tui.base.text import one_line
from forge_tui.sandbox.confinement import PathRight

APPARMOR_RULE = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_SECONDS = 20
# Each step prints its name if it works.
_SHELL_STEPS = """
echo start
echo > inside/mark && echo workspace
(echo > mark) 2>/dev/null
cat secret 2>/dev/null
made=$(mktemp) && echo > "$made" && rm "$made" && echo mktemp
read -r word <<END && echo "$word"
heredoc
END
{ ! command -v git || git --version; } >/dev/null && echo git
exec "$0" -I -S -c "$1" "$2"
"""
# `_socket`, because importing `socket` would take as long as all the rest.
_PYTHON_STEPS = """
import os, sys, _socket as s
def pty():
    os.write(os.openpty()[1], b".")
def connect(family, address):
    s.socket(family).connect(address)
def serve(family, address):
    server = s.socket(family)
    server.bind(address)
    server.listen(1)
    connect(family, server.getsockname())
for name, step, *arguments in [
    ("listener", connect, s.AF_UNIX, "closed/s"),
    *([("listener", connect, s.AF_INET, ("127.0.0.1", int(sys.argv[1])))] if sys.argv[1] else []),
    ("pty", pty),
    ("socket", serve, s.AF_UNIX, os.environ["TMPDIR"] + "/a-socket-with-a-name-as-long-as-tools-use"),
    ("loopback", serve, s.AF_INET, ("127.0.0.1", 0)),
]:
    try:
        step(*arguments)
        print(name)
    except OSError as error:
        if name != "listener":
            print(error, file=sys.stderr)
"""
_NEEDS = {
    "workspace": "write to the workspace",
    "mktemp": "run mktemp",
    "heredoc": "use a here-document",
    "git": "run git",
    "pty": "open a pseudo-terminal",
    "socket": "use a Unix socket in TMPDIR",
    "loopback": "serve and connect on loopback",
}


def create_probe_files(folder: Path) -> dict[Path, PathRight]:
    """Makes the files that the steps try, and returns the rights to try them with."""
    (folder / "inside").mkdir()
    (folder / "closed").mkdir()
    (folder / "secret").write_text("secret\n")
    return {
        Path(sys.base_prefix).resolve(): "read",
        Path(sys.executable).resolve(): "read",
        folder: "read",
        folder / "inside": "write",
        folder / "closed": "hidden",
        folder / "secret": "hidden",
    }


def run_probe(wrapper: Sequence[str], folder: Path, variables: Mapping[str, str], *, own_loopback: bool) -> str:
    """Returns what is wrong with the sandbox that `wrapper` enters, or nothing. Blocks."""
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(socket.AF_UNIX) as unix:
        if not own_loopback:
            unix.bind(str(folder / "closed/s"))
            unix.listen()
        port = str(tcp.getsockname()[1]) if own_loopback else ""
        done = subprocess.run(
            [*wrapper, "bash", "--norc", "-c", _SHELL_STEPS, os.path.realpath(sys.executable), _PYTHON_STEPS, port],
            cwd=folder,
            env={"PATH": os.environ.get("PATH", os.defpath), **variables},
            input=b"",
            capture_output=True,
            start_new_session=True,
            timeout=_SECONDS,
        )
    worked = set(os.fsdecode(done.stdout).split())
    said = one_line(done.stderr.decode(errors="replace"), 200)
    detail = f" ({said})." if said else "."
    if "start" not in worked:
        return f"it does not start{detail}{_apparmor_advice()}"
    if worked & {"secret", "listener"} or (folder / "mark").exists():
        return "it does not confine commands."
    if not (folder / "inside/mark").exists():
        worked.discard("workspace")
    missing = [need for name, need in _NEEDS.items() if name not in worked]
    return f"a command in it cannot {' or '.join(missing)}{detail}" if missing else ""


def _apparmor_advice() -> str:
    try:
        is_restricted = APPARMOR_RULE.read_text().strip() == "1"
    except OSError:
        return ""
    advice = (
        " Ubuntu's AppArmor rule forbids user namespaces. Give bwrap an AppArmor profile that allows `userns`,"
        " or run `sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0`."
    )
    return advice if is_restricted else ""
