"""A CLI as a process that ends with its unit, and with the engine however that ends."""

import asyncio
import subprocess
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import BinaryIO, NamedTuple

from forge_tui.base.files import tail_of
from forge_tui.base.threads import cancel_and_wait
from forge_tui.sandbox.process_groups import ProcessGroups

# Files, not pipes: a child that it leaves behind cannot hold them open against us.
_REDIRECT = 'exec "$@" <"$0/input" >"$0/output" 2>"$0/errors"'
_FRAME_SECONDS = 0.04
_CHUNK_BYTES = 1024 * 1024
_MOST_BYTES = 512 * 1024 * 1024
_ERROR_BYTES = 2000


class SidecarCommand(NamedTuple):
    words: list[str]
    input: str
    variables: Mapping[str, str] = {}  # Added to its environment.


class SidecarExit(NamedTuple):
    code: int | None  # None if we ended it, for taking too long or printing too much.
    errors: str  # The end of what it wrote to stderr.


async def run_process(
    prepare: Callable[[Path], SidecarCommand],
    folder: Path,
    env: dict[str, str],
    timeout: float,
    take: Callable[[bytes], None],
) -> SidecarExit:
    """Runs a CLI to its end. `prepare` is given a scratch folder, and `take` each line of the output."""
    groups = ProcessGroups()
    try:
        launch, scratch = prepare(groups.scratch), groups.scratch
        (scratch / "input").write_text(launch.input, encoding="utf-8", errors="replace")
        with (scratch / "output").open("w+b") as output, (scratch / "errors").open("w+b") as errors:
            process = groups.start(
                ["sh", "-c", _REDIRECT, str(scratch), *launch.words],
                folder,
                {**env, **launch.variables},
                subprocess.DEVNULL,
            )
            ending = asyncio.create_task(groups.wait(process, timeout, keep_children=False))
            try:
                code = await _follow(output, ending, take)
            finally:
                await cancel_and_wait(ending)
            return SidecarExit(code, tail_of(errors.fileno(), _ERROR_BYTES))
    finally:
        await asyncio.shield(groups.close())


async def _follow(output: BinaryIO, ending: asyncio.Task[int | None], take: Callable[[bytes], None]) -> int | None:
    """Passes on each line as it is written. Returns the exit code, or None if the CLI had to be ended."""
    rest = bytearray()
    while output.tell() < _MOST_BYTES:
        has_ended, chunk = ending.done(), output.read(_CHUNK_BYTES)
        rest += chunk
        if b"\n" in chunk:
            *lines, rest = rest.split(b"\n")
            for line in lines:
                take(bytes(line))
        if has_ended and not chunk:
            take(bytes(rest))
            return ending.result()
        await asyncio.wait([ending], timeout=0 if len(chunk) == _CHUNK_BYTES else _FRAME_SECONDS)
    return None
