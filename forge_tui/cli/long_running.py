"""Signals, status lines and number options for the commands that go on for long."""

import asyncio
import gc
import signal
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from forge_tui.base.display.styled_lines import Tone, paragraph
from forge_tui.base.errors import ForgeError
from forge_tui.base.text import one_line
from forge_tui.plain.output import print_lines

T = TypeVar("T")
_MOST = {"--jobs": 32, "--repeats": 100, "--limit": 500}


def run_until_signal(work: Coroutine[Any, Any, T]) -> T | None:
    """Runs the work, and returns None if a signal stopped it. A second signal is ignored, so that saving ends."""

    async def guarded() -> T | None:
        task = asyncio.ensure_future(work)
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, lambda: task.cancelling() or task.cancel())
        with suppress(asyncio.CancelledError):
            return await task
        return None

    gc.enable()
    return asyncio.run(guarded())


def print_status(text: str, tone: Tone = "muted") -> None:
    print_lines(paragraph(text, tone), to_stderr=True)


def parse_whole_number(option: str, text: str | None) -> int | None:
    if text is None:
        return None
    with suppress(ValueError):
        number = int(text)
        if 1 <= number <= _MOST[option]:
            return number
    raise ForgeError(f"{option} cannot be `{one_line(text, 40)}`.", f"Give a whole number from 1 to {_MOST[option]}.")
