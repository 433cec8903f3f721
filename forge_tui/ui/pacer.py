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
        self._painted_at = self._cost = 0.0
        self._timer: asyncio.TimerHandle | None = None

    def request(self, urgent: bool = True) -> None:
        """Frames that are slow to draw come less often, so that keys always have most of the time."""
        self._arm(_URGENT_FRAME if urgent else max(_FRAME, 4 * self._cost))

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
        moves = self._paint()
        self._cost = asyncio.get_running_loop().time() - self._painted_at
        if moves:
            self._arm(TICK)
