"""Runs a task's dev server in the ordinary scrollback."""

import asyncio
import os
import signal
from collections.abc import Awaitable, Callable
from contextlib import suppress

from forge_tui.base.display.styled_lines import paragraph
from forge_tui.base.text import printable
from forge_tui.base.threads import cancel_and_wait
from forge_tui.journal.questions import Preview
from forge_tui.plain.output import print_lines
from forge_tui.present.preview import address_in, server_environment


async def serve_until_enter(preview: Preview, read: Callable[[str], Awaitable[str]]) -> None:
    process = await asyncio.create_subprocess_shell(
        preview.command,
        cwd=preview.folder,
        env=server_environment(preview),
        stdin=asyncio.subprocess.DEVNULL,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
        start_new_session=True,
    )
    printing = asyncio.create_task(_print_output(process))
    try:
        await read("Press Enter to stop the server.")
    finally:
        if not printing.done():  # Otherwise it has ended, and its id may be another's.
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
        await cancel_and_wait(printing)
        await process.wait()


async def _print_output(process: asyncio.subprocess.Process) -> None:
    assert process.stdout
    address = ""
    while chunk := await process.stdout.read(65_536):
        text = chunk.decode(errors="replace")
        print_lines(paragraph(printable(text).rstrip(), "muted"), to_stderr=True)
        if not address:
            address = address_in(text)
            print_lines(paragraph(address and f"Open {address}", "good"), to_stderr=True)
    print_lines(paragraph(f"The server has ended, with exit code {await process.wait()}.", "warn"), to_stderr=True)
