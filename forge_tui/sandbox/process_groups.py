"""The process groups of commands, none of which may outlive the engine."""

import asyncio
import os
import signal
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from forge_tui.sandbox.confinement import scratch_parent

_GRACE_SECONDS = 0.25
_WAITERS = ThreadPoolExecutor(max_workers=64)  # A long check must not hold one of asyncio's few threads.
# Each line replaces the list of groups. The pipe closes however the engine ends, kill -9 included.
# It asks first, because only a sidecar itself can end the commands that it started in groups of their own.
_KEEPER = """
while read -r line; do groups=$line; done
for group in $groups; do kill -TERM -- "-$group"; done
[ -z "$groups" ] || sleep 0.25
for group in $groups; do kill -KILL -- "-$group"; done
rm -rf -- "$0" || { chmod -R u+rwx -- "$0"; rm -rf -- "$0"; }
"""


class ProcessGroups:
    """Starts and ends commands. It also owns `scratch`, a private folder that goes when they do."""

    def __init__(self) -> None:
        self.scratch = Path(tempfile.mkdtemp(prefix="forge-tui-", dir=scratch_parent())).resolve()
        self._live: set[int] = set()
        watched, self._lifeline = os.pipe()
        self._keeper = subprocess.Popen(
            ["bash", "--norc", "-c", _KEEPER, self.scratch],
            cwd="/",
            env={"PATH": os.environ.get("PATH", os.defpath)},
            stdin=watched,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        os.close(watched)

    def start(self, words: list[str], folder: Path, env: dict[str, str], outlet: int) -> subprocess.Popen[bytes]:
        """Starts a command in a session of its own. Nothing is awaited, so a stop cannot lose track of it."""
        process = subprocess.Popen(
            words, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=outlet, stderr=outlet, start_new_session=True
        )
        self._live.add(process.pid)
        self._tell_keeper()
        return process

    async def wait(self, process: subprocess.Popen[bytes], timeout: float | None, *, keep_children: bool) -> int | None:
        """Returns the exit code, or None after a timeout. A timeout or a stop ends the whole group."""
        exited = asyncio.get_running_loop().run_in_executor(_WAITERS, process.wait)
        try:
            await asyncio.wait([exited], timeout=timeout)
            code = process.returncode
            return code if code is None or code >= 0 else 128 - code
        finally:
            if process.returncode is None or not keep_children:
                # What a finished command left needs no asking, and may only be zombies that would use up the grace.
                await self._end(process.pid, _GRACE_SECONDS if process.returncode is None else 0)
                await exited
            self._release(process.pid)

    def _release(self, group: int) -> None:
        """Forgets the group once it is empty, because the system then gives its number to someone else."""
        if group not in self._live:
            return
        if _signal(group, 0):
            asyncio.get_running_loop().call_later(1, self._release, group)
        else:
            self._live.remove(group)
            self._tell_keeper()

    async def _end(self, group: int, grace: float = _GRACE_SECONDS) -> None:
        """Ends a group. It asks first, so that tools can remove their lock files."""
        deadline = time.monotonic() + grace
        try:
            _signal(group, signal.SIGTERM)
            while _signal(group, 0) and time.monotonic() < deadline:
                await asyncio.sleep(0.01)
        finally:
            _signal(group, signal.SIGKILL)
            if group in self._live:
                self._live.remove(group)
                self._tell_keeper()

    async def close(self) -> None:
        try:
            await asyncio.gather(*map(self._end, list(self._live)))
        finally:
            self._live.clear()
            os.close(self._lifeline)
        await asyncio.to_thread(self._keeper.wait)

    def _tell_keeper(self) -> None:
        with suppress(BrokenPipeError):
            os.write(self._lifeline, f"{' '.join(map(str, self._live))}\n".encode())


def _signal(group: int, number: int) -> bool:
    try:
        os.killpg(group, number)
    except (ProcessLookupError, PermissionError):
        return False
    return True
