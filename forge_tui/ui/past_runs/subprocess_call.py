"""Running a callable in a subprocess, so that heavy reading neither delays keys nor grows the cockpit's memory."""

import os
import pickle
import sys
from collections.abc import Callable
from typing import TypeVar

from forge_tui.base.errors import ForgeError

T = TypeVar("T")


async def run_in_subprocess(work: Callable[[], T]) -> T:
    """Calls `work` in a new process, and returns its result.

    `work` must be picklable, such as a `partial` of a module's function. Cancelling ends the process.
    """
    import asyncio  # The other process has no use for it.

    pipe = asyncio.subprocess.PIPE
    child = await asyncio.create_subprocess_exec(
        sys.executable, "-P", "-m", __name__, stdin=pipe, stdout=pipe, stderr=pipe
    )
    try:
        answer, complaint = await child.communicate(pickle.dumps(work))
    finally:
        if child.returncode is None:
            child.kill()
            await child.wait()
    if child.returncode:
        reason = complaint.decode(errors="replace").strip().rpartition("\n")[2]
        raise ForgeError(f"That could not be done. {reason}", "/doctor may tell why.")
    outcome: T | ForgeError = pickle.loads(answer)
    if isinstance(outcome, ForgeError):
        raise outcome
    return outcome


def _serve() -> None:
    os.nice(10)
    try:
        outcome = pickle.load(sys.stdin.buffer)()
    except ForgeError as error:
        outcome = ForgeError(error.message, error.next_step)
    pickle.dump(outcome, sys.stdout.buffer)


if __name__ == "__main__":
    _serve()
