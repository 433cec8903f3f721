"""When to paint."""

import asyncio
from collections.abc import Callable

_FRAME = 1 / 20
_URGENT_FRAME = 1 / 120
TICK = 1 / 5  # Of spinners and clocks.


class Pacer:
    """Paints soon after a change and no more often than the eye needs. At rest it holds no timer."""

    def __init__(self, paint: Callable[[], bool]) -> None:
        """`paint` returns whether something on screen moves by itself."""
        self._paint = paint
        self._painted_at = 0.0
        self._timer: asyncio.TimerHandle | None = None

    def request(self, urgent: bool = True) -> None:
        self._arm(_URGENT_FRAME if urgent else _FRAME)

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None

    def _arm(self, pause: float) -> None:
        due = self._painted_at + pause
        if not self._timer or due < self._timer.when():
            self.stop()
            self._timer = asyncio.get_running_loop().call_at(due, self._fire)

    def _fire(self) -> None:
        self._timer, self._painted_at = None, asyncio.get_running_loop().time()
        if self._paint():
            self._arm(TICK)
