"""Errors that are shown to a person as they are, with no traceback."""

import errno
from typing import Literal

Cause = Literal[
    "verification_failed",
    "review_blocked",
    "scope_drift",
    "needs_user_decision",
    "agent_error",
    "budget_exhausted",
    "merge_conflict",
    "environment",
]


class ForgeError(Exception):
    """An error of input or set-up. The message names the cause; `next_step` says what to do about it."""

    def __init__(self, message: str, next_step: str = "") -> None:
        super().__init__(f"{message} {next_step}".strip())
        self.message = message
        self.next_step = next_step


class Pause(ForgeError):
    """Stops a run that cannot go on without a person. All its work is kept, and `resume` carries on from here."""

    def __init__(self, cause: Cause, message: str, next_step: str) -> None:
        super().__init__(message, next_step)
        self.cause: Cause = cause


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def explained(error: ForgeError | OSError) -> ForgeError:
    """Returns the error in words for a person, with a next step."""
    if isinstance(error, ForgeError):
        return error
    if is_disk_full(error):
        return ForgeError("The disk is full.", "Free some space, then try again.")
    return ForgeError(f"The system refused: {error}.", "Fix that, then try again.")
