"""Running `prove` for a front end. It gets a process of its own, so that the gate never slows a key press."""

import asyncio
import sys
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec import DecodeError, json

from forge_tui.base.errors import ForgeError
from forge_tui.base.text import one_line
from forge_tui.prove.result import EXIT_CODES, ProveResult


async def prove_in_subprocess(root: Path, options: Sequence[str], on_progress: Callable[[str], None]) -> ProveResult:
    """Returns the result. If the caller is cancelled, the process is stopped and cleans up by itself."""
    command = (sys.executable, "-P", "-m", "forge_tui", "prove", "--json", *options)
    process = await asyncio.create_subprocess_exec(
        *command, cwd=root, stdin=DEVNULL, stdout=PIPE, stderr=PIPE, start_new_session=True
    )
    assert process.stdout and process.stderr
    reading, last_line = asyncio.create_task(process.stdout.read()), ""
    try:
        async for line in process.stderr:
            last_line = one_line(line.decode(errors="replace"), 300)
            on_progress(last_line)
        output, exit_code = await reading, await process.wait()
    finally:
        reading.cancel()
        if process.returncode is None:
            process.terminate()
    try:
        if exit_code in EXIT_CODES.values():
            return json.decode(output, type=ProveResult)
        raise ForgeError(json.decode(output, type=dict[str, str])["error"])
    except DecodeError as error:
        raise ForgeError(f"`prove` ended without a verdict: {last_line}", "Try it in a shell.") from error
