"""Starts, reads and stops the commands that run on while the model does other things."""

import asyncio
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from forge_tui.base.threads import cancel_and_wait

_UNREAD_CHARACTERS = 20_000
_QUIET_SECONDS = 0.4

# Runs a command to its end, and returns its exit code. It is given the function that takes the output.
CommandRunner = Callable[[Callable[[str], None]], Coroutine[Any, Any, int | None]]


class BackgroundCommand:
    """One such command, with the end of what it has printed since it was last read."""

    def __init__(self, number: int, command: str, run: CommandRunner) -> None:
        self.number = number
        self.command = command
        self._unread = ""
        self._dropped = 0
        self._changed = asyncio.Event()
        self._task = asyncio.create_task(run(self._add))
        self._task.add_done_callback(lambda _: self._changed.set())

    @property
    def is_running(self) -> bool:
        return not self._task.done()

    @property
    def has_failed(self) -> bool:
        return self._task.done() and not self._task.cancelled() and self._task.result() != 0

    @property
    def status(self) -> str:
        if self.is_running:
            return "running"
        return "stopped" if self._task.cancelled() else f"exit {self._task.result()}"

    def read(self) -> str:
        """Returns the output that is new since the last call."""
        gap = f"[… {self._dropped:,} characters left out …]\n" if self._dropped else ""
        text, self._unread, self._dropped = self._unread, "", 0
        return gap + text

    async def wait_for_start(self, seconds: float) -> None:
        """Waits until it has printed something and fallen quiet, as a server does once it is ready, or has ended."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._changed.wait()
                while self.is_running:
                    self._changed.clear()
                    await asyncio.wait_for(self._changed.wait(), _QUIET_SECONDS)

    async def wait_for_end(self, seconds: float) -> None:
        await asyncio.wait([self._task], timeout=seconds)

    async def stop(self) -> None:
        await cancel_and_wait(self._task)

    def _add(self, text: str) -> None:
        text = self._unread + text
        self._unread = text[-_UNREAD_CHARACTERS:]
        self._dropped += len(text) - len(self._unread)
        self._changed.set()


class BackgroundCommands:
    """A shell's background commands, by number."""

    def __init__(self) -> None:
        self.started: dict[int, BackgroundCommand] = {}

    @property
    def running(self) -> list[BackgroundCommand]:
        return [command for command in self.started.values() if command.is_running]

    def start(self, command: str, run: CommandRunner) -> BackgroundCommand:
        number = len(self.started) + 1
        self.started[number] = BackgroundCommand(number, command, run)
        return self.started[number]

    async def stop_all(self) -> None:
        await asyncio.gather(*(command.stop() for command in self.running))
