"""A process namespace that a task's commands share, so that one can see and kill what another started.

Each command still has its own user namespace, which keeps it from tracing the others or reading their files in /proc.
"""

import json
import subprocess
from collections.abc import Sequence
from contextlib import suppress

# In place of bwrap's --unshare-all, which would give each command a process namespace of its own.
UNSHARE_ALL_BUT_PROCESSES = ("--unshare-user", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup-try")
_WHOLE_SYSTEM = ("--dev-bind", "/", "/", "--proc", "/proc")
_SECONDS = 10


class ProcessNamespace:
    """Holds a namespace open. The kernel kills all that is in it at `close`, or when this process dies in any way.

    `enter_network` are the words that enter the task's network. Making one blocks.
    """

    def __init__(self, bwrap: str, nsenter: str, bash: str, enter_network: Sequence[str]) -> None:
        # As process 1, bash reaps orphans, takes no signal from inside, and ends when its input is closed.
        first = ["--as-pid-1", "--info-fd", "1", bash, "--norc", "-c", "echo ready >&2; read _"]
        words = [*enter_network, bwrap, "--unshare-user", "--unshare-pid", *_WHOLE_SYSTEM, *first]
        pipe = subprocess.PIPE
        self._holder = subprocess.Popen(words, cwd="/", env={}, stdin=pipe, stdout=pipe, stderr=pipe, process_group=0)
        self._enter: list[str] = []
        assert self._holder.stdout and self._holder.stderr
        with self._holder.stdout as info, self._holder.stderr as said:
            if said.readline() != b"ready\n":
                return
            pid = json.loads(info.read1())["child-pid"]  # type: ignore[attr-defined]
        enter = [nsenter, f"--target={pid}", "--user", "--mount", "--pid", "--preserve-credentials"]
        trial = [*enter_network, *enter, bwrap, *UNSHARE_ALL_BUT_PROCESSES, *_WHOLE_SYSTEM, bash, "--norc", "-c", ":"]
        with suppress(subprocess.SubprocessError):
            subprocess.run(trial, env={}, stdin=subprocess.DEVNULL, capture_output=True, timeout=_SECONDS, check=True)
            self._enter = enter

    @property
    def enter(self) -> list[str]:
        """The words that enter it from the task's network. There are none if the system does not allow that."""
        return self._enter if self._holder.poll() is None else []

    def close(self) -> None:
        """Ends every process in it. Blocks."""
        assert self._holder.stdin
        self._holder.stdin.close()
        try:
            self._holder.wait(1)
        except subprocess.TimeoutExpired:  # All are killed by now, but a container's init may never reap them.
            self._holder.kill()
            self._holder.wait()
