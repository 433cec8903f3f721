"""Saying how far a slow job has come, on one line of a terminal that is wiped at the end."""

import sys
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")
ProgressCallback = Callable[[int, int], None]  # How many are done, and how many there are in all.

_QUIET_SECONDS = 0.3
_WIPE = "\r\x1b[K"


@contextmanager
def progress_line(label: str) -> Iterator[ProgressCallback]:
    """Gives a callback that shows progress on stderr.

    A quick job says nothing, and neither does one whose stderr is not a terminal. The cockpit discards stderr.
    """
    due, is_shown = time.monotonic() + _QUIET_SECONDS, False

    def report(done: int, total: int) -> None:
        nonlocal due, is_shown
        if time.monotonic() >= due and sys.stderr and sys.stderr.isatty():
            due, is_shown = time.monotonic() + _QUIET_SECONDS, True
            print(f"{_WIPE}{label}: {done:,} of {total:,}", end="", file=sys.stderr, flush=True)

    try:
        yield report
    finally:
        if is_shown:
            print(_WIPE, end="", file=sys.stderr, flush=True)


def with_progress(label: str, items: Collection[T]) -> Iterator[T]:
    """Yields the items, and shows how many are done."""
    with progress_line(label) as report:
        for done, item in enumerate(items):
            report(done, len(items))
            yield item
