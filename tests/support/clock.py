"""Time limits that run out when a test says so. A short real one would also run out on a busy machine."""

import asyncio
import time


def skip_ahead(seconds):
    """Every timer of the running loop that is due within `seconds` goes off now."""
    loop = asyncio.get_running_loop()
    now = loop.time
    loop.time = lambda: now() + seconds


async def skip_ahead_when(has_happened, seconds):
    """For what another process does, which comes with no event."""
    await until(has_happened)
    skip_ahead(seconds)


async def until(has_happened):
    deadline = time.monotonic() + 60
    while not has_happened():
        assert time.monotonic() < deadline, "It never happened."
        await asyncio.sleep(0.005)
