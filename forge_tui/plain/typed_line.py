"""Reading a person's answer from the terminal."""

import asyncio
import sys


async def read_typed_line() -> str:
    """Returns a line of stdin, or nothing at its end. It uses no thread, so it can be cancelled."""
    loop, typed = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sys.stdin, typed.set)
    try:
        await typed.wait()
    finally:
        loop.remove_reader(sys.stdin)
    return sys.stdin.buffer.readline().decode(errors="replace")
