"""Threads and tasks under asyncio, none of which is left running after a stop."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from functools import partial
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


async def in_thread(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Runs blocking work in a thread, and returns its result.

    Unlike `asyncio.to_thread`, a stop waits for the work, so nothing still changes files after a run has paused.
    """
    return await shielded(asyncio.get_running_loop().run_in_executor(None, partial(work, *args, **kwargs)))


async def shielded(work: Awaitable[T]) -> T:
    """Awaits `work` to its end. A stop takes effect only once it is done."""
    task = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        await asyncio.gather(task, return_exceptions=True)
        raise


async def cancel_and_wait(*tasks: asyncio.Future[Any]) -> None:
    """Cancels the tasks, and returns when all of them have ended, however they do."""
    for task in tasks:
        task.cancel()
    await asyncio.gather(*tasks, return_exceptions=True)


async def gather_all(works: Iterable[Awaitable[T]]) -> list[T]:
    """Runs the works at the same time, and returns their results in order.

    Unlike `asyncio.gather`, it lets the others finish before it raises the first one's error.
    """
    results = []
    for outcome in await asyncio.gather(*works, return_exceptions=True):
        if isinstance(outcome, BaseException):
            raise outcome
        results.append(outcome)
    return results
