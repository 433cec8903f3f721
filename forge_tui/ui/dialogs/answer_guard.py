"""Keeping a dialog from taking input that was meant for something else."""

import asyncio
import math
import time
from collections.abc import Callable

from forge_tui.ui.dialogs.question_card import AnswerOption

QUIET_SECONDS = 0.5  # Nobody has read a question this soon after it appeared.
HOLD_SECONDS = 0.3  # The next letter of a word, or the focus that a click brings, comes sooner than this.
# These are rare and hard to take back, so they are held longer.
_LASTING = ("always", "merge", "apply", "branch", "known", "try")
_LASTING_FACTOR = 2.5


class AnswerGuard:
    """Ignores answers for a moment after a dialog opens or regains the focus, and holds each one briefly."""

    def __init__(self, answer: Callable[[AnswerOption], None], changed: Callable[[], None]) -> None:
        """`answer` gets the option that has passed; `changed` is called when `is_armed` or `pressed` changes."""
        self._answer, self._changed = answer, changed
        self._armed_at = math.inf  # Until the dialog is on screen.
        self._timer: asyncio.TimerHandle | None = None
        self.is_armed = False
        self.pressed: AnswerOption | None = None

    def restart(self) -> None:
        """Drops the answer that is being held, and begins the quiet moment again."""
        self.stop()
        self._armed_at = time.monotonic() + QUIET_SECONDS
        self._timer = asyncio.get_running_loop().call_later(QUIET_SECONDS, self._arm)
        self._changed()

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._armed_at, self.is_armed, self.pressed = math.inf, False, None

    def admits(self, when: float) -> bool:
        """Returns whether input that arrived at that time, on the monotonic clock, may answer."""
        return when >= self._armed_at

    def refuses_click(self, when: float, *, is_watched: bool) -> bool:
        """Returns whether a click comes too soon, or only gives the terminal its focus back."""
        if is_watched and self.admits(when):
            return False
        self.restart()
        return True

    def press(self, option: AnswerOption) -> None:
        """Answers with the option in a moment, unless the guard is restarted or stopped first."""
        if self._timer:
            self._timer.cancel()
        self.is_armed, self.pressed = True, option
        hold = HOLD_SECONDS * _LASTING_FACTOR if option.choice in _LASTING else HOLD_SECONDS
        self._timer = asyncio.get_running_loop().call_later(hold, self.release)
        self._changed()

    def release(self) -> None:
        """Gives the answer that is being held, if there is one."""
        option, self.pressed = self.pressed, None
        if option:
            self._changed()
            self._answer(option)

    def _arm(self) -> None:
        self.is_armed = True
        self._changed()
