"""Notices blocking work that was started on an event loop, where it would freeze the screen or the engine."""

import sys
import warnings


class BlockingCallWarning(ResourceWarning):
    """Blocking work ran on an event loop. Python hides this kind from users, and the tests make it an error."""


def warn_if_on_event_loop(work: str) -> None:
    """Warns if this thread runs an event loop. The warning points at the line of the coroutine that made the call."""
    if _has_running_loop():
        message = f"`{work}` blocks the event loop. Call it through `await in_thread(...)`."
        warnings.warn(message, BlockingCallWarning, stacklevel=_level_of_nearest_coroutine())


def _has_running_loop() -> bool:
    if "asyncio" not in sys.modules:  # Quick commands never import it, and must not pay for it here.
        return False
    import asyncio

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def _level_of_nearest_coroutine() -> int:
    """Returns the caller's `stacklevel` for the innermost coroutine, or 1 in a plain callback of the loop."""
    import inspect  # It would be a tenth of a quick command's time.

    frame, level = inspect.currentframe(), 0
    while frame:
        if frame.f_code.co_flags & inspect.CO_COROUTINE:
            return level
        frame, level = frame.f_back, level + 1
    return 1
