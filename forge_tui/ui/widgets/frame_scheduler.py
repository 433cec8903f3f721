"""Deciding when to paint a frame."""

import asyncio
from collections.abc import Callable

_FRAME = 1 / 15
_URGENT_FRAME = 1 / 120
TICK = 1 / 5  # Of spinners and clocks.


class FrameScheduler:
    """Paints soon after a change and no more often than the eye needs. At rest it holds no timer."""

    def __init__(self, paint: Callable[[], bool], paint_news: Callable[[], object] | None = None) -> None:
        """Takes the functions that paint.

        `paint` returns whether something moves by itself. While it does, `paint_news` serves between ticks.
        """
        self._paint, self._paint_news = paint, paint_news or paint
        self._painted_at = self._cost = 0.0
        self._next_tick = 0.0  # From then on, a frame paints everything.
        self._timer: asyncio.TimerHandle | None = None

    def request(self, urgent: bool = True) -> None:
        """Asks for a frame. Frames that are slow to draw come less often, so that keys always have most of the time."""
        if urgent:
            self._next_tick = 0
        self._arm(self._painted_at + (_URGENT_FRAME if urgent else max(_FRAME, 4 * self._cost)))

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None

    def _arm(self, due: float) -> None:
        if not self._timer or due < self._timer.when():
            self.stop()
            self._timer = asyncio.get_running_loop().call_at(due, self._fire)

    def _fire(self) -> None:
        self._timer, self._painted_at = None, asyncio.get_running_loop().time()
        if self._painted_at < self._next_tick:
            self._paint_news()
        else:
            self._next_tick = self._painted_at + TICK if self._paint() else 0
        self._cost = asyncio.get_running_loop().time() - self._painted_at
        if self._next_tick:
            self._arm(self._next_tick)
